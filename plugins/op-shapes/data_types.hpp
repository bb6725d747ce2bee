#pragma once

#include "tensors.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace shapes {

// The data types of a file, all of which are needed to tell what any one means.
class DataTypes {
public:
    DataTypes(const msprof::Context& context, Operators& operators)
        : context_(context), operators_(operators) {
        for (const Operator& op : operators) {
            for (const Tensor& tensor : op.tensors) {
                meanings_.try_emplace(tensor.data_type);
            }
        }
        meanings_.erase(msprof::Text::null);
    }

    bool has(std::initializer_list<std::string_view> names) const {
        return std::ranges::any_of(
            names, [&](auto name) { return meanings_.contains(context_.intern(name)); });
    }

    template <class Translate> void replace(Translate translate) {
        for (auto& [recorded, meaning] : meanings_) {
            meaning = context_.intern(translate(context_.text(recorded)));
        }
        for (Operator& op : operators_) {
            for (Tensor& tensor : op.tensors) {
                tensor.data_type = meanings_[tensor.data_type];
            }
        }
    }

private:
    msprof::Context context_;
    Operators& operators_;
    boost::unordered_flat_map<msprof::Text, msprof::Text> meanings_;
};

} // namespace shapes
