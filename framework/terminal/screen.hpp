// The pieces that summaries are made of. All text that passes through here is made printable.
#pragma once

#include "report/text_table.hpp"

namespace host {

class Screen {
public:
    explicit Screen(Terminal terminal) : terminal_(terminal) {}

    const Terminal& terminal() const { return terminal_; }
    const std::string& text() const { return text_; }

    // An empty line, unless there is one or nothing has been written.
    void gap();
    // Starts a section.
    void heading(const std::string& title, const std::string& remark = "");
    // Text beside a label, wrapped to at most `lines` lines.
    void fact(const std::string& label, const std::string& text, Style style = Style::bold,
              std::size_t lines = 2);
    // The same, but never broken, so that it can be copied.
    void path(const std::string& label, const std::string& path);
    void table(const TextTable& rows) { text_ += rows.render("  ", terminal_); }

    // How many cells a bar of 100% takes.
    std::size_t bar_width() const { return std::min<std::size_t>(terminal_.width / 8, 16); }

private:
    Terminal terminal_;
    std::string text_;
};

} // namespace host
