#include "check/verdict.hpp"

namespace host::check {

Verdict in_child(const std::function<Verdict()>& body, Seconds timeout) {
    const File answer = File::scratch();
    const ChildSignals signals;
    Worker child(
        [&] {
            Verdict verdict;
            try {
                verdict = body();
            } catch (const std::exception& failure) {
                verdict = {Result::fail, failure.what()};
            }
            answer.append(static_cast<char>(verdict.result) + verdict.detail);
        },
        timeout);
    std::optional<Ending> ending;
    while (!(ending = child.poll())) {
        signals.wait(child.deadline());
    }
    const std::string bytes = answer.read_all();
    if (ending->fault.empty() && bytes.empty()) {
        ending = Ending::without_result();
    }
    if (!ending->fault.empty()) {
        return blame(ending->fault, ending->is_lost);
    }
    return {static_cast<Result>(bytes[0]), bytes.substr(1)};
}

} // namespace host::check
