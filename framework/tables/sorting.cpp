// Table::sort. It sorts by one word at a time and then looks further only within ties, so that
// comparisons touch neither columns nor strings.
#include "base/threads.hpp"
#include "tables/table.hpp"

#include <msprof/text.hpp>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace host {
namespace {

struct SortKey {
    const Column* column;
    bool descending;
};

// A row with the part of one sort key that fits in a word.
struct Ranked {
    std::uint64_t key;
    std::uint32_t row;
    Text text; // if the key is part of one
};

// Rows that agree on all keys before `key`, and on the first `offset` bytes of that one.
struct Tie {
    std::span<Ranked> rows;
    std::size_t key; // one past the last stands for the rows' first order
    std::size_t offset;
};

constexpr std::uint64_t unknown_key = ~std::uint64_t{0};
constexpr std::size_t text_step = 7;

std::uint64_t word_of(std::int64_t value) {
    return (static_cast<std::uint64_t>(value) ^ (std::uint64_t{1} << 63)) - 1;
}

std::uint64_t word_of(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return (bits >> 63) != 0 ? ~bits : bits | (std::uint64_t{1} << 63);
}

// Seven bytes of text, then how many of them there were.
std::uint64_t word_of(std::string_view text) {
    std::uint64_t bytes = 0;
    if (text.size() > text_step) {
        std::memcpy(&bytes, text.data(), sizeof bytes);
        return (__builtin_bswap64(bytes) & ~std::uint64_t{0xFF}) | text_step;
    }
    std::ranges::copy(text, reinterpret_cast<char*>(&bytes));
    return __builtin_bswap64(bytes) | text.size();
}

class Sorter {
public:
    Sorter(std::vector<SortKey> keys, const StringPool& strings)
        : keys_(std::move(keys)), strings_(strings) {}

    // In each round, the large ties fall apart and the small ones are settled.
    void sort(std::span<Ranked> rows) const {
        constexpr std::size_t most_shares = 256;
        for (std::vector<Tie> round{{rows, 0, 0}}; !round.empty();) {
            std::vector<std::vector<Tie>> next(std::min(round.size(), most_shares));
            for_each_part(next.size(), rows.size(), [&](std::size_t share) {
                const std::size_t first = share * round.size() / next.size();
                const std::size_t last = (share + 1) * round.size() / next.size();
                settle(std::span(round).subspan(first, last - first), next[share]);
            });
            round.clear();
            for (const std::vector<Tie>& ties : next) {
                round.insert(round.end(), ties.begin(), ties.end());
            }
        }
    }

private:
    void settle(std::span<const Tie> ties, std::vector<Tie>& from_large) const {
        constexpr std::size_t group = 16;
        std::vector<Tie> pending;
        for (std::size_t i = 0; i < ties.size(); ++i) {
            if (i % group == 0) {
                prefetch(ties.subspan(i, std::min(group, ties.size() - i)));
            }
            refine(ties[i], ties[i].rows.size() >= many_rows ? from_large : pending);
            while (!pending.empty()) {
                const Tie tie = pending.back();
                pending.pop_back();
                refine(tie, pending);
            }
        }
    }

    // Ties of a few rows each would otherwise wait for memory one after the other.
    void prefetch(std::span<const Tie> ties) const {
        std::array<const Text*, 256> cells{};
        std::size_t count = 0;
        for (const Tie& tie : ties) {
            const auto* texts = tie.key < keys_.size()
                                    ? std::get_if<std::vector<Text>>(&keys_[tie.key].column->values)
                                    : nullptr;
            for (std::size_t i = 0; texts != nullptr && i < tie.rows.size() && count < cells.size();
                 ++i) {
                __builtin_prefetch(cells[count++] = &(*texts)[tie.rows[i].row]);
            }
        }
        for (const Text* cell : std::span(cells).first(count)) {
            __builtin_prefetch(strings_[*cell].data());
            __builtin_prefetch(strings_[*cell].data() + strings_[*cell].size());
        }
    }

    void refine(Tie tie, std::vector<Tie>& pending) const {
        if (tie.key == keys_.size()) {
            boost::sort::pdqsort_branchless(tie.rows.begin(), tie.rows.end(),
                                            [](Ranked a, Ranked b) { return a.row < b.row; });
            return;
        }
        std::visit([&](const auto& values) { rank(tie, values); }, keys_[tie.key].column->values);
        const auto by_key = [](Ranked a, Ranked b) { return a.key < b.key; };
        if (!std::ranges::is_sorted(tie.rows, by_key)) {
            boost::sort::pdqsort_branchless(tie.rows.begin(), tie.rows.end(), by_key);
        }
        for (auto first = tie.rows.begin(); first != tie.rows.end();) {
            bool texts_differ = false;
            auto last = first + 1;
            for (; last != tie.rows.end() && last->key == first->key; ++last) {
                texts_differ |= last->text != first->text;
            }
            if (last - first > 1) {
                pending.push_back(texts_differ ? Tie{{first, last}, tie.key, tie.offset + text_step}
                                               : Tie{{first, last}, tie.key + 1, 0});
            }
            first = last;
        }
    }

    std::uint64_t directed(const Tie& tie, std::uint64_t word) const {
        return keys_[tie.key].descending ? unknown_key - 1 - word : word;
    }

    template <class Number> void rank(const Tie& tie, const std::vector<Number>& values) const {
        for (Ranked& ranked : tie.rows) {
            const Number value = values[ranked.row];
            ranked.key = is_null(value) ? unknown_key : directed(tie, word_of(value));
        }
    }

    // Names tend to share long prefixes, so this moves the tie's offset past all that they share.
    void rank(Tie& tie, const std::vector<Text>& values) const {
        if (tie.offset == 0) {
            for (Ranked& ranked : tie.rows) {
                ranked.text = values[ranked.row];
            }
        }
        const Text first = tie.rows[0].text;
        std::string_view shared = strings_[first].substr(tie.offset);
        visit_texts(tie, [&](const Ranked& ranked, std::string_view text) {
            if (ranked.text != first && !text.starts_with(shared)) {
                shared = {shared.begin(), std::ranges::mismatch(shared, text).in1};
            }
            return !shared.empty();
        });
        tie.offset += shared.size();
        visit_texts(tie, [&](Ranked& ranked, std::string_view text) {
            ranked.key = ranked.text == Text::null ? unknown_key : directed(tie, word_of(text));
            return true;
        });
    }

    // Calls visit(ranked, its text from the offset) until that returns false.
    template <class Visit> void visit_texts(const Tie& tie, const Visit& visit) const {
        constexpr std::size_t group = 32; // whose cache misses overlap
        for (std::size_t first = 0; first < tie.rows.size(); first += group) {
            const auto rows = tie.rows.subspan(first, std::min(group, tie.rows.size() - first));
            for (const Ranked& ranked : rows) {
                __builtin_prefetch(strings_[ranked.text].data() + tie.offset);
            }
            for (Ranked& ranked : rows) {
                if (!visit(ranked, strings_[ranked.text].substr(tie.offset))) {
                    return;
                }
            }
        }
    }

    std::vector<SortKey> keys_;
    const StringPool& strings_;
};

} // namespace

void Table::sort(std::string_view order, const StringPool& strings) {
    std::vector<SortKey> keys;
    while (!order.empty()) {
        const std::string_view key = msprof::take_first(order, ',');
        const bool descending = key.starts_with('-');
        const auto found =
            std::ranges::find(columns_, key.substr(descending ? 1 : 0), &Column::name);
        if (found != columns_.end()) {
            keys.push_back({&*found, descending});
        }
    }
    if (keys.empty() || size_ < 2) {
        return;
    }
    std::vector<Ranked> ranked(size_);
    for (std::uint32_t row = 0; row < size_; ++row) {
        ranked[row].row = row;
    }
    Sorter(std::move(keys), strings).sort(ranked);
    std::vector<std::uint32_t> rows(size_);
    std::ranges::transform(ranked, rows.begin(), &Ranked::row);
    if (!std::ranges::is_sorted(rows)) {
        keep_rows(rows);
    }
}

} // namespace host
