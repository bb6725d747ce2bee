// Small JSON documents. Boost.JSON is slow to compile, so only .cpp files that need it include
// this.
#pragma once

#include <boost/json.hpp>

#include <string>
#include <string_view>

namespace host {

namespace json = boost::json;

inline std::string string_at(const json::value& object, std::string_view key) {
    return std::string(object.at(key).as_string());
}

} // namespace host
