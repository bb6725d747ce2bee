#include "check/verdict.hpp"

namespace host::check {

Verdict blame(const std::string& message) {
    // The words are those of Worker::poll.
    const bool is_lost = message.starts_with("crashed with signal") ||
                         message.starts_with("timed out after") ||
                         message.starts_with("ended its process");
    return {is_lost ? Result::crash : Result::fail, message};
}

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
    std::optional<std::string> fault;
    while (!(fault = child.poll())) {
        signals.wait(child.deadline());
    }
    if (!fault->empty()) {
        return blame(*fault);
    }
    const std::string bytes = answer.read_all();
    if (bytes.empty()) {
        return {Result::crash, "ended its process without a result"};
    }
    return {static_cast<Result>(bytes[0]), bytes.substr(1)};
}

} // namespace host::check
