#include "operator/negotiator/line.h"

#include <algorithm>

#include "operator/negotiator/prefetch.h"

namespace slotwarden::negotiator {

size_t Entry::batch() const {
  return this - job->entries.data();
}

bool Place::operator<(const Place& other) const {
  if (priority != other.priority) return priority > other.priority;
  if (created != other.created) return created < other.created;
  if (entry == other.entry) return false;
  return entry->job == other.entry->job ? entry < other.entry : entry->job->key < other.entry->job->key;
}

Entry* Queue::first_unclaimed() const {
  for (const Place& place : places) {
    if (place.entry->job->has_unclaimed(*place.entry)) return place.entry;
  }
  return nullptr;
}

std::vector<Line::Head>::iterator Line::find_head(const Place& place) {
  return std::partition_point(heads_.begin() + first_, heads_.end(),
                              [&](const Head& head) { return head.place < place; });
}

void Line::erase_head(const Place& place) {
  const auto front = heads_.begin() + first_;
  const auto head = front->place.entry == place.entry ? front : find_head(place);
  if (head - front < heads_.end() - head) {
    std::move_backward(front, head, head + 1);
    ++first_;
  } else {
    heads_.erase(head);
  }
  if (first_ * 2 <= std::ssize(heads_)) return;
  heads_.erase(heads_.begin(), heads_.begin() + first_);
  first_ = 0;
}

void Line::insert(Entry& entry, Pool& pool) {
  // A short line is quicker to fetch all at once than one probe of find_head after another.
  constexpr size_t kShort = 128;
  if (const auto all = heads(); !all.empty() && all.size() <= kShort) prefetch(&all.front(), &all.back());
  Queue& queue = queues_.find_or_add(entry.shape).first;
  entry.queue = &queue;
  if (queue.places.empty()) pool.count_queue(*entry.shape, 1);
  const auto added = queue.places.emplace(entry).first;
  if (added != queue.places.begin()) return;
  if (queue.places.size() > 1) erase_head(*std::next(added));
  heads_.insert(find_head(*added), {*added, entry.shape});
}

void Line::erase(Entry& entry, Pool& pool) {
  Queue& queue = *entry.queue;
  entry.queue = nullptr;
  const Place place(entry);
  const bool was_first = queue.places.begin()->entry == &entry;
  queue.places.erase(place);
  if (!was_first) return;
  erase_head(place);
  if (queue.places.empty()) {
    queues_.erase(queue);
    pool.count_queue(*entry.shape, -1);
  } else {
    heads_.insert(find_head(*queue.places.begin()), {*queue.places.begin(), entry.shape});
  }
}

}  // namespace slotwarden::negotiator
