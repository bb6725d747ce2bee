#include "names.hpp"

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

namespace kineto {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view separators = "/\\";

bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// Where the first "/", "\\" or "C:\" that opens a word is.
std::size_t find_root(std::string_view name) {
    const auto opens_word = [&](std::size_t at) {
        return at == 0 || std::string_view(" \t\n\"'`([{<=,;:@#|").find(name[at - 1]) != npos;
    };
    for (auto at = name.find_first_of(separators); at != npos;
         at = name.find_first_of(separators, at + 1)) {
        if (at >= 2 && name[at - 1] == ':' && is_letter(name[at - 2]) && opens_word(at - 2)) {
            return at - 2;
        }
        if (opens_word(at) && at + 1 < name.size() && !msprof::is_blank(name[at + 1])) {
            return at;
        }
    }
    return npos;
}

} // namespace

Category category_of(std::string_view category) {
    if (category == "cpu_op" || category == "Operator") {
        return Category::framework_operator;
    }
    if (category == "python_function") {
        return Category::python_frame;
    }
    if (category == "kernel" || category == "Kernel") {
        return Category::kernel;
    }
    if (category.ends_with("_runtime") || category.ends_with("_driver") || category == "Runtime") {
        return Category::runtime_call;
    }
    if (category == "gpu_memcpy" || category == "Memcpy") {
        return Category::memcpy;
    }
    if (category == "gpu_memset" || category == "Memset") {
        return Category::memset;
    }
    return category == "user_annotation" ? Category::annotation : Category::other;
}

Int step_number(std::string_view name) {
    constexpr std::string_view prefix = "ProfilerStep#";
    return name.starts_with(prefix) ? figure(msprof::parse_integer(name.substr(prefix.size())))
                                    : Int();
}

bool is_communication_kernel(std::string_view name) {
    const std::string lower = msprof::lower_case(name);
    return contains(lower, "nccl") || contains(lower, "rccl") ||
           contains(lower, "cross_device_reduce");
}

bool waits_for_device(std::string_view runtime_call) {
    return contains(runtime_call, "Synchronize") || runtime_call == "cudaMemcpy" ||
           runtime_call == "hipMemcpy" || runtime_call == "hipMemcpyWithStream";
}

bool fetches_batch(std::string_view range) { return range.starts_with("enumerate(DataLoader)"); }

std::string_view function_name(std::string_view kernel) {
    constexpr std::string_view result = "void ";
    constexpr std::string_view unnamed = "(anonymous namespace)::";
    std::string_view name = kernel.substr(kernel.starts_with(result) ? result.size() : 0);
    std::size_t end = name.find_first_of("<(");
    while (end != npos && name.substr(end).starts_with(unnamed)) {
        end = name.find_first_of("<(", end + unnamed.size());
    }
    name = msprof::trim(name.substr(0, end));
    return name.empty() ? kernel : name;
}

std::string without_folders(std::string_view name) {
    const std::size_t root = find_root(name);
    if (root == npos) {
        return std::string(name);
    }
    // Folders may hold blanks, so the path is taken to reach the last separator.
    const std::size_t leaf = name.find_last_of(separators) + 1;
    const std::string path = msprof::lower_case(name.substr(root));
    // A scope such as "/encoder/layer.0/MatMul" has neither an extension nor a home folder.
    const std::size_t dot = name.find('.', leaf);
    const bool is_file = dot != npos && dot + 1 < name.size() && is_letter(name[dot + 1]);
    std::string result(name.substr(0, root));
    if (is_file) {
        return result.append(name.substr(leaf));
    }
    for (const std::string_view folder :
         {"/home/", "/users/", "\\users\\", "/root/", "/tmp/", "/mnt/", "/data/", "/scratch/"}) {
        if (contains(path, folder)) { // the leaf may be the user's own folder
            return result.append("...").append(
                name.substr(std::min(name.find_first_of(" \"')]>", leaf), name.size())));
        }
    }
    return std::string(name);
}

} // namespace kineto
