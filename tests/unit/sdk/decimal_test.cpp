#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

#include <doctest/doctest.h>

#include <random>
#include <string>

using namespace msprof;

TEST_CASE("decimal text becomes exact nanoseconds") {
    CHECK(parse_decimal("1736408883704643.212", microseconds) == 1736408883704643212);
    CHECK(parse_decimal("8827.472999999998", microseconds) == 8827473);
    CHECK(parse_decimal("8.15631e-05", milliseconds) == 82);
    CHECK(parse_decimal("1.23457E+06", microseconds) == 1234570000);
    CHECK(parse_decimal("-.0005", microseconds) == -1);
    CHECK(parse_decimal("0.0004999", microseconds) == 0);
    CHECK(parse_decimal("5e-9", microseconds) == 0);
    CHECK(parse_decimal("0e9999", microseconds) == 0);
    CHECK(parse_decimal("00000000000000000000000012", 0) == 12);
    CHECK(parse_decimal("9223372036854775807", 0) == INT64_MAX);
    CHECK(scan_decimal("2,5", 1, ',')->value == 25);
}

TEST_CASE("what is no number, or too large, is refused") {
    for (const char* text : {"", "-", ".", "1e", "1e+", "e5", "1.2.3", "1 ", "0x10", "nan",
                             "1e99999", "9223372036854775808", "18446744073709551617", "1e19"}) {
        CAPTURE(text);
        CHECK_FALSE(parse_decimal(text, 0));
    }
    CHECK_FALSE(parse_integer("1.5"));
    CHECK(parse_integer("1.50e2") == 150);
}

TEST_CASE("any integer survives any placing of the point") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 20000; ++round) {
        const auto value = static_cast<std::int64_t>(random() >> (1 + random() % 63));
        std::string text = std::to_string(value);
        const std::size_t shift = random() % (text.size() + 1);
        text.insert(text.size() - shift, ".");
        REQUIRE(parse_decimal(text, static_cast<int>(shift)) == value);
        REQUIRE(parse_integer(text + "e" + std::to_string(shift)) == value);
    }
}

TEST_CASE("digits of any width end at any other byte") {
    for (std::size_t width = 0; width <= 19; ++width) {
        const std::string digits = std::string("9081726354453627180").substr(0, width);
        for (int byte = 0; byte < 256; byte += byte == '0' - 1 ? 11 : 1) {
            const std::string text = digits + static_cast<char>(byte) + "1234567";
            std::uint64_t value = 0;
            REQUIRE(detail::take_padded_digits(text.data(), value) == text.data() + width);
            REQUIRE(value == std::stoull('0' + digits));
        }
    }
}

TEST_CASE("figures are shown in readable units") {
    CHECK(format_duration(999) == "999 ns");
    CHECK(format_duration(205'380'900) == "205.4 ms");
    CHECK(format_duration(1'771'382'850) == "1.77 s");
    CHECK(format_bytes(3 << 29) == "1.50 GiB");
    CHECK(format_count(-1234567) == "-1,234,567");
    CHECK(format_count(100) == "100");
}
