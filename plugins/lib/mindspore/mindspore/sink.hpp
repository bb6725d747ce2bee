// Where a reader sends what it finds, when several consumers each want to work in parallel.
#pragma once

#include <functional>
#include <memory>
#include <span>

namespace mindspore {

// Receives items in batches. Each thread has one of its own.
template <class Item> class Sink {
public:
    virtual ~Sink() = default;

    // Called in parallel with other sinks'. The items last until `commit` returns.
    virtual void prepare(std::span<const Item> items) = 0;
    // Follows each `prepare`, one at a time and in file order.
    virtual void commit() = 0;
};

template <class Item> using MakeSink = std::function<std::shared_ptr<Sink<Item>>()>;

} // namespace mindspore
