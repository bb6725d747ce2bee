// Unit tests for a plugin in any language: a few lines of input, a query, and the rows expected.
//
//   int main(int argc, char** argv) {
//       msprof::testing::Suite suite(argc, argv);
//       suite.test("finds the long copy", [](msprof::testing::Case& test) {
//           test.give("spans", {"name,kind,start_ns,duration_ns", "upload,copy,0,9000"});
//           test.expect("SELECT rule, recoverable_ns FROM findings", {"long_copy,9000"});
//       });
//       return suite.finish();
//   }
//
// The real host runs the plugin, so its readers and its checks are those that users will meet.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace msprof::testing {

using Lines = std::vector<std::string>;

namespace detail {

struct Paths {
    std::string program;
    std::string testing_folder;
    std::filesystem::path plugin;
};

inline std::string joined(const Lines& lines, const std::string& indent = "") {
    std::string text;
    for (const std::string& line : lines) {
        text.append(indent).append(line) += '\n';
    }
    return text;
}

inline std::string shell_quoted(const std::string& word) {
    std::string text = "'";
    for (const char letter : word) {
        text += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return text + "' ";
}

inline Lines read_lines(const std::filesystem::path& path) {
    Lines lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        lines.push_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
    }
    return lines;
}

} // namespace detail

// One input, in a scratch folder of its own. Only the plugin under test is enabled at first.
class Case {
public:
    explicit Case(const detail::Paths& paths) : paths_(paths), plugins_(paths.plugin.stem()) {
        std::string pattern = std::filesystem::temp_directory_path() / "msprof-test-XXXXXX";
        if (::mkdtemp(pattern.data()) == nullptr) {
            throw std::runtime_error("cannot create " + pattern);
        }
        folder_ = pattern;
    }
    Case(const Case&) = delete;
    ~Case() {
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }

    // For a reader: an input file with exactly these bytes. `name` may hold folders.
    void bytes(const std::string& name, const std::string& content) const {
        const std::filesystem::path path = folder_ / "input" / name;
        std::filesystem::create_directories(path.parent_path());
        if (!(std::ofstream(path, std::ios::binary) << content).flush()) {
            throw std::runtime_error("cannot write " + path.string());
        }
    }
    void file(const std::string& name, const Lines& lines) const {
        bytes(name, detail::joined(lines));
    }

    // For an analysis: one rank's rows of a standard table, as CSV under a header that names any of
    // its columns. An empty cell is unknown. Spans are also folded into the summaries.
    void give(const std::string& table, const Lines& csv, int rank = 0) {
        file(std::to_string(rank) + '/' + table + ".given", csv);
        enable("given-tables");
    }

    // Runs other plugins too: names or globs, with commas between them.
    void enable(const std::string& plugins) { plugins_ += ',' + plugins; }

    void set(const std::string& option, const std::string& value) {
        settings_.push_back("--set=" + paths_.plugin.stem().string() + '.' + option + '=' + value);
    }

    // The result as lines of CSV, less the header. Throws if a plugin failed, unless the query is
    // about `plugin_runs`. Lost input is no failure; look for it in `diagnostics`.
    Lines query(const std::string& sql) const {
        bool is_complete = true;
        Lines rows = run(sql, is_complete);
        if (!is_complete && sql.find("plugin_runs") == std::string::npos) {
            const Lines failures =
                run("SELECT plugin, message FROM plugin_runs WHERE status = 'failed'", is_complete);
            if (!failures.empty()) {
                throw std::runtime_error("failed:\n" + detail::joined(failures, "  "));
            }
        }
        return rows;
    }

    void expect(const std::string& sql, const Lines& expected) const {
        if (const Lines actual = query(sql); actual != expected) {
            throw std::runtime_error(sql + "\nexpected:\n" + detail::joined(expected, "  ") +
                                     "but got:\n" + detail::joined(actual, "  "));
        }
    }

private:
    Lines run(const std::string& sql, bool& is_complete) const {
        Lines words{paths_.program,    "query",
                    folder_ / "input", "--format=csv",
                    "--sql=" + sql,    "--plugins=" + plugins_,
                    "--plugin-path",   paths_.plugin.parent_path(),
                    "--plugin-path",   paths_.testing_folder};
        words.insert(words.end(), settings_.begin(), settings_.end());
        std::string command = "unset MSPROF_CONFIG; ";
        for (const std::string& word : words) {
            command += detail::shell_quoted(word);
        }
        command += '>' + detail::shell_quoted(folder_ / "rows") + "2>" +
                   detail::shell_quoted(folder_ / "messages");
        is_complete = std::system(command.c_str()) == 0;
        const Lines rows = detail::read_lines(folder_ / "rows");
        if (rows.empty()) {
            throw std::runtime_error(detail::joined(detail::read_lines(folder_ / "messages")));
        }
        return {rows.begin() + 1, rows.end()};
    }

    detail::Paths paths_;
    std::filesystem::path folder_;
    std::string plugins_;
    Lines settings_;
};

class Suite {
public:
    // The arguments are the program, the SDK's testing folder, and the plugin's file. pkg-config
    // has the first two as `program` and `testing_folder`.
    Suite(int argc, char** argv) {
        if (argc != 4) {
            (void)std::fprintf(stderr, "usage: %s MSPROF_HOST TESTING_FOLDER PLUGIN.so\n", argv[0]);
            std::exit(2);
        }
        paths_ = {argv[1], argv[2], std::filesystem::absolute(argv[3])};
    }

    // The name of the plugin under test.
    std::string plugin() const { return paths_.plugin.stem(); }

    // Runs body(Case&) at once. Any exception fails the test.
    template <class Body> void test(const char* name, Body body) {
        try {
            Case one(paths_);
            body(one);
            std::printf("ok      %s\n", name);
        } catch (const std::exception& failure) {
            std::printf("FAILED  %s\n%s\n", name, failure.what());
            has_failed_ = true;
        }
    }

    // The exit status.
    int finish() const { return has_failed_ ? EXIT_FAILURE : EXIT_SUCCESS; }

private:
    detail::Paths paths_;
    bool has_failed_ = false;
};

} // namespace msprof::testing
