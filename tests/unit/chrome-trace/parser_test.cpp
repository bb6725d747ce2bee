#include <chrome_trace/parser.hpp>

#include <doctest/doctest.h>

#include <string>
#include <vector>

namespace {

using Strings = std::vector<std::string>;

std::string show(const msprof::Int& number) { return number ? std::to_string(*number) : "-"; }

// Each element as "name|start|duration|argument k", or "lost".
Strings parse(const Strings& events, bool suspect = false) {
    std::string text;
    std::vector<std::int64_t> offsets;
    for (const std::string& event : events) {
        offsets.push_back(std::ssize(text));
        text += event + ",\n ";
    }
    text.append(64, ' ');
    std::vector<msprof_string> elements;
    elements.reserve(events.size());
    for (std::size_t i = 0; i < events.size(); ++i) {
        elements.push_back({text.data() + offsets[i], events[i].size()});
    }
    const std::vector<std::uint8_t> marks(events.size(), suspect ? 1 : 0);
    Strings result;
    chrome_trace::Parser().for_each(
        msprof::JsonBatch({"", elements.data(), offsets.data(), marks.data(), events.size()}),
        [&](chrome_trace::Event& event) {
            std::string line(event.name());
            line += '|' + show(event.start_ns());
            line += '|' + show(event.duration_ns());
            line += '|' + show(event.args({"k"})[0].integer());
            if (event.intact()) {
                result.push_back(line);
            }
        },
        [&](std::size_t) { result.emplace_back("lost"); });
    return result;
}

std::string named(const std::string& name) {
    return R"({"ph": "X", "name": ")" + name + R"(", "ts": 1.5, "dur": 2, "args": {"k": 7}})";
}

} // namespace

TEST_CASE("fields are exact and found in any order") {
    CHECK(parse({R"({"args":{"a":[{"k":1},[]],"k":"1736408883704643212"},"dur":1e-3,
                     "ts" : "1736408883704643.212" , "name":"\u00e9\"}"})",
                 "{}"}) == Strings{"é\"}|1736408883704643212|1|1736408883704643212", "|-|-|-"});
}

TEST_CASE("names that were not escaped are kept, and cost their neighbours nothing") {
    for (const std::string name :
         {"a\"b", "say \"hi\", \"ho\" twice", "two\nlines\t\x01", "\xff\xfe",
          R"(C:\Users\new\train.py)", "x[\"k\"]", "{\"a\"}", "\""}) {
        for (const bool suspect : {false, true}) {
            CHECK(parse({named("a"), named(name), named("b"), named(name), named("c")}, suspect) ==
                  Strings{"a|1500|2000|7", name + "|1500|2000|7", "b|1500|2000|7",
                          name + "|1500|2000|7", "c|1500|2000|7"});
        }
    }
}

TEST_CASE("bare, missing and badly quoted arguments are passed over") {
    for (const std::string value : {"N/A", "", R"(""0"")", R"("C:\dir\")", R"(["a"b", "c"])"}) {
        CHECK(parse({R"({"name":"n","ts":1,"args":{"j": )" + value + R"(, "k": 7}})"}) ==
              Strings{"n|1000|-|7"});
    }
}

TEST_CASE("an event that is cut or holds zeros is lost") {
    const std::string whole = named("name");
    for (std::size_t size = 0; size < whole.size(); ++size) {
        CHECK(parse({whole.substr(0, size)}, true) == Strings{"lost"});
        CHECK(parse({std::string(whole).replace(size, 1, 1, '\0')}, true) == Strings{"lost"});
    }
}

TEST_CASE("events are found across many runs") {
    Strings events;
    Strings expected;
    for (std::size_t i = 0; i < 600; ++i) {
        const std::string name(i == 300 ? 100'000 : i, 'n');
        events.push_back(named(name));
        expected.push_back(name + "|1500|2000|7");
    }
    CHECK(parse(events) == expected);
}

TEST_CASE("a document is read as far as it goes") {
    chrome_trace::Parser parser;
    const auto head = parser.document(R"({"path": "C:\", "info": {"rank": 3, "size": 12)");
    CHECK(head["info"]["rank"].integer() == 3);
    CHECK(!head["info"]["size"]);
}
