// Any chunking, slicing or thread count gives the same items, and every item is used or reported.
#include "base/threads.hpp"
#include "input/readers.hpp"

#include <boost/json.hpp>
#include <doctest/doctest.h>
#include <unistd.h>

#include <random>

using namespace host;

namespace {

using Strings = std::vector<std::string>;
constexpr std::array<std::size_t, 9> block_sizes{1, 2, 3, 17, 63, 64, 65, 1000, 1 << 18};

// Reads text that is stored as slices, cut at the given offsets.
class Reading {
public:
    Reading(std::string_view text, std::size_t block_size, std::vector<std::size_t> cuts = {})
        : environment_{diagnostics_, strings_, nullptr, block_size} {
        limit_threads(3);
        cuts.push_back(text.size());
        std::size_t from = 0;
        for (const std::size_t to : cuts) {
            files_.push_back(File::scratch());
            files_.back().append(text.substr(from, to - from));
            names_.push_back("/proc/self/fd/" + std::to_string(files_.back().descriptor()));
            from = to;
        }
        for (const std::string& name : names_) {
            paths_.push_back(name.c_str());
        }
    }

    Strings items;
    std::size_t suspects = 0;
    std::string envelope;
    std::function<void()> after_batch = [] {};

    Reading& records(std::size_t size, std::size_t shift = 0) {
        const auto keep_records = [&](const auto& batch) {
            for (std::size_t i = 0; i < batch.count; ++i) {
                items.emplace_back(batch.data + i * size, size);
            }
        };
        read_records(environment_, source(), size, sink<msprof_records>(keep_records), shift);
        return *this;
    }

    Reading& lines(std::uint32_t flags) {
        read_lines(environment_, source(), flags,
                   sink<msprof_lines>([&](const auto& batch) { keep(batch.lines, batch.count); }));
        return *this;
    }

    Reading& cells() {
        const std::array<msprof_csv_column, 2> columns{
            {{"b", MSPROF_CSV_STRING, MSPROF_CSV_NULLABLE, 0}, {"n", MSPROF_CSV_INT, 0, 0}}};
        read_csv(environment_, source(), columns, sink<msprof_csv_rows>([&](const auto& batch) {
                     keep(static_cast<const msprof_string*>(batch.columns[0]), batch.count);
                 }));
        return *this;
    }

    Reading& elements() {
        read_json_array(
            environment_, source(), "events", sink<msprof_json_elements>([&](const auto& batch) {
                for (std::size_t i = 0; i < batch.count; ++i) {
                    batch.suspect[i] != 0 ? void(++suspects) : keep(batch.elements + i, 1);
                }
            }),
            [&](std::string_view text) { envelope = text; });
        return *this;
    }

    std::int64_t reported(std::string_view cause = "") {
        const Table table = diagnostics_.to_table("", strings_);
        std::int64_t sum = 0;
        for (std::size_t row = 0; row < table.size(); ++row) {
            const bool matches =
                strings_[table.view().texts("message")[row]].find(cause) != std::string_view::npos;
            sum += matches ? table.view().ints("count")[row].value() : 0;
        }
        return sum;
    }

    const File& file() const { return files_.front(); }

private:
    msprof_source source() const { return {paths_.data(), paths_.size()}; }

    void keep(const msprof_string* texts, std::size_t count) {
        for (const msprof_string& text : std::span(texts, count)) {
            items.emplace_back(text.data, text.size);
        }
    }

    template <class Batch, class Take> msprof_sink sink(Take take) {
        take_ = [take](const void* batch) { take(*static_cast<const Batch*>(batch)); };
        return {this, nullptr, [](void* user, std::uint32_t, const void* batch) -> msprof_status {
                    static_cast<Reading*>(user)->take_(batch);
                    static_cast<Reading*>(user)->after_batch();
                    return MSPROF_OK;
                }};
    }

    Diagnostics diagnostics_;
    StringPool strings_;
    ReadEnvironment environment_;
    std::vector<File> files_;
    Strings names_;
    std::vector<const char*> paths_;
    std::function<void(const void*)> take_;
};

std::string random_text(std::mt19937& random, std::string_view alphabet) {
    std::string text = "x";
    for (std::size_t left = random() % 90; left > 0; --left) {
        text += alphabet[random() % alphabet.size()];
    }
    return text + 'x';
}

std::vector<std::size_t> random_cuts(std::mt19937& random, std::size_t size) {
    std::vector<std::size_t> cuts{0, random() % size, random() % size, random() % size};
    std::ranges::sort(cuts);
    return cuts;
}

boost::json::array random_events(std::mt19937& random) {
    constexpr std::string_view tricky = "ab \\\\\"\"{}[],:\n";
    boost::json::array events;
    for (int i = 0; i < 30; ++i) {
        events.push_back(boost::json::object{
            {"name", random_text(random, tricky) + "},{"},
            {"args", boost::json::array{boost::json::object{{"a", i}},
                                        boost::json::object{{"b", random_text(random, tricky)}}}}});
    }
    return events;
}

} // namespace

TEST_CASE("records and lines do not depend on blocks or slices") {
    std::mt19937 random(1);
    for (const std::size_t block_size : block_sizes) {
        Strings lines;
        std::string text;
        std::string entries;
        for (int i = 0; i < 40; ++i) {
            lines.push_back(random_text(random, "ab \t,"));
            text += lines.back() + (i % 3 == 0 ? "\r\n\n" : "\n");
            entries += lines.back() + (i % 3 == 0 ? "\n" : "") + '\0';
        }
        CHECK(Reading(text, block_size, random_cuts(random, text.size())).lines(0).items == lines);
        CHECK(Reading(entries, block_size, random_cuts(random, entries.size()))
                  .lines(MSPROF_LINES_END_AT_NUL)
                  .items == lines);

        Reading records(text, block_size, random_cuts(random, text.size()));
        REQUIRE(records.records(20).items.size() == text.size() / 20);
        CHECK(records.items.back() == text.substr(text.size() / 20 * 20 - 20, 20));
        CHECK(records.reported() == (text.size() % 20 != 0 ? 1 : 0));
    }
}

TEST_CASE("a shift and a zeroed sector are each reported once") {
    const Strings whole{"cde", "fgh"};
    const std::string zeros(512, '\0');
    const std::string entries = "a" + zeros + "b" + zeros.substr(1) + "c" + zeros + zeros;
    for (const std::size_t block_size : block_sizes) {
        Reading shifted("abcdefgh", block_size, {1});
        CHECK(shifted.records(3, 2).items == whole);
        CHECK(shifted.reported() == 1);
        Reading zeroed(entries, block_size);
        CHECK(zeroed.lines(MSPROF_LINES_END_AT_NUL).items == Strings{"a", "b", "c"});
        CHECK(zeroed.reported() == 2);
    }
}

TEST_CASE("a line longer than many blocks arrives whole") {
    const Strings lines{"a", std::string(300'000, 'b'), "c"};
    CHECK(Reading(lines[0] + '\n' + lines[1] + '\n' + lines[2], 5000).lines(0).items == lines);
}

TEST_CASE("every CSV row is delivered or reported, whatever the blocks") {
    std::mt19937 random(2);
    for (const std::size_t block_size : block_sizes) {
        Strings cells;
        std::string text = "a,b,n,c\n";
        for (int i = 0; i < 60; ++i) {
            const std::string cell = random_text(random, i % 2 == 0 ? "ab,\"\n " : "ab,\"");
            text += "1,\"";
            for (const char letter : cell) {
                text.append(letter == '"' ? 2 : 1, letter);
            }
            text += i % 10 == 0 ? "\",oops,\n" : "\",2,\n";
            cells.insert(cells.end(), i % 10 == 0 ? 0 : 1, cell);
        }
        Reading reading(text, block_size, random_cuts(random, text.size()));
        CHECK(reading.cells().items == cells);
        CHECK(reading.reported() == 6);
    }
}

TEST_CASE("stray quotes give the same rows and losses whatever the blocks") {
    std::mt19937 random(4);
    const Strings pieces{"1,", "\"", "\"", ",2,", "\n", "\n", "x", "1,\"a\nb\",2,\n", "1,c,2,\n"};
    for (int round = 0; round < 30; ++round) {
        std::string text = "a,b,n,c\n";
        for (int i = 0; i < 100; ++i) {
            text += pieces[random() % pieces.size()];
        }
        Reading whole(text, 1 << 18);
        whole.cells();
        for (const std::size_t block_size : block_sizes) {
            CAPTURE(text);
            Reading reading(text, block_size);
            CHECK(reading.cells().items == whole.items);
            CHECK(reading.reported() == whole.reported());
        }
    }
}

TEST_CASE("the JSON splitter agrees with a whole-file parse") {
    std::mt19937 random(3);
    for (const std::size_t block_size : block_sizes) {
        boost::json::object document{
            {"inner", boost::json::object{{"events", boost::json::array{1}}}},
            {"text", "\"events\": ["},
            {"events", random_events(random)},
            {"after", 7}};
        const std::string text = boost::json::serialize(document);
        Reading reading(text, block_size, random_cuts(random, text.size()));
        boost::json::array found;
        for (const std::string& element : reading.elements().items) {
            found.push_back(boost::json::parse(element));
        }
        CHECK(found == document["events"]);
        document["events"] = boost::json::array();
        CHECK(boost::json::parse(reading.envelope) == document);
        CHECK(reading.reported() == 0);
    }
}

TEST_CASE("an array cut at any byte keeps its whole elements and reports the cut") {
    const std::string event = R"({"a": "}\"", "b": [{}]})";
    const std::string text = "[" + event + ",\n" + event + ",\n" + event + "]";
    for (std::size_t size = 0; size < text.size(); ++size) {
        Reading reading(text.substr(0, size), 1 + size % 9);
        CHECK(reading.elements().items == Strings((size + 1) / (event.size() + 2), event));
        CHECK(reading.reported() == 1);
        const std::size_t into_event = size == 0 ? 0 : (size - 1) % (event.size() + 2);
        CHECK(reading.suspects == (into_event > 0 && into_event < event.size() ? 1 : 0));
    }
}

TEST_CASE("damage before the array, or a false end of it, costs no whole element") {
    const std::string good = R"({"a": 1})";
    const std::string zeros(50, '\0');
    const Strings starts{R"({"name": "5" wide", "events": [)",
                         R"({"path": "C:\", "events": [)",
                         R"({"name": "open, "events": [)",
                         R"({"info": {"a": 1, "events": [)",
                         R"({"info": 1}, "events": [)",
                         R"({"a": 1, events": [)",
                         R"({"events" )",
                         R"({"events": [[)",
                         R"({"eve)" + zeros + R"(": [)",
                         zeros + R"(": 1, "events": [)",
                         R"({"a": 1, "eve)" + zeros + R"(": 2},)",
                         R"({"events": [], )",
                         R"({"events": [ ]}, )"};
    const std::string rest = good + ", " + good + "]}";
    for (const std::string& start : starts) {
        for (const std::size_t block_size : block_sizes) {
            CAPTURE(start);
            CHECK(Reading(start + rest, block_size).elements().items == Strings(2, good));
        }
    }
}

TEST_CASE("surplus brackets cost one element wherever the last block begins") {
    const std::string good = R"({"a": 1})";
    const std::string text =
        R"({"events": [)" + good + R"(, {"a": {{1}, )" + good + ", " + good + "]}\n\n";
    for (std::size_t block_size = 1; block_size <= text.size(); ++block_size) {
        CAPTURE(block_size);
        Reading reading(text, block_size);
        CHECK(reading.elements().items == Strings(3, good));
        CHECK(reading.suspects == 1);
    }
}

TEST_CASE("a broken element costs only itself, wherever it is") {
    const std::string good = R"({"name": "ok", "args": {"list": [{"a": 1}, {"b": 2}]}})";
    const Strings broken{R"({"name": "5" wide", "args": [{"a": 1}, {"b": 2}]})",
                         R"x({"name": "f("x")", "n": 1})x", R"({"name": "C:\dir\", "n": 1})",
                         R"({"name": "a)" + std::string(200, '\0') + R"(b", "n": 1})"};
    for (const std::string& bad : broken) {
        for (std::size_t position = 0; position < 4; ++position) {
            std::string text = R"({"events": [)";
            for (std::size_t i = 0; i < 4; ++i) {
                text += (i == position ? bad : good) + (i < 3 ? ",\n " : "\n],\n");
            }
            text += R"("rank": 3})";
            for (const std::size_t block_size : block_sizes) {
                CAPTURE(text);
                Reading reading(text, block_size);
                CHECK(reading.elements().items == Strings(3, good));
                CHECK(reading.suspects == 1);
                CHECK(boost::json::parse(reading.envelope).at("rank") == 3);
            }
        }
    }
}

TEST_CASE("elements past the limits are dropped and their neighbours kept") {
    const std::string good = R"({"a": 1})";
    for (const std::size_t mib : {17, 40}) {
        std::string text = "[" + good;
        text.append(R"(, {"a": ")").append(mib << 20, 'x').append("\"}, ").append(good).append("]");
        Reading large(text, 1 << 18);
        CHECK(large.elements().items == Strings(2, good));
        CHECK(large.reported("limit") == 1);
        CHECK(large.suspects == 1);
    }
    Reading deep("[" + good + R"(, {"a": )" + std::string(5000, '[') + std::string(5000, ']') +
                     "}, " + good + "]",
                 1 << 18);
    CHECK(deep.elements().items == Strings(2, good));
    CHECK(deep.reported("limit") == 1);
    CHECK(deep.suspects == 1);
}

TEST_CASE("a file that grows or shrinks while it is read is reported") {
    for (const off_t new_size : {100, 100'000}) {
        Reading reading(std::string(6400, 'x'), 64);
        reading.after_batch = [&] {
            REQUIRE(::ftruncate(reading.file().descriptor(), new_size) == 0);
        };
        CHECK_FALSE(reading.records(64).items.empty());
        CHECK(reading.reported("changed while it was read") == 1);
    }
}
