#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

// Prometheus metrics. Everything here belongs to the loop's thread.
namespace slotwarden::metrics {

// Each distinct set is a series that stays in memory: take values from a bounded set, never from job names.
using Labels = std::map<std::string, std::string>;

// The three kinds of series are cheap references into a Registry, which must outlive them.
class Counter {
 public:
  explicit Counter(prometheus::Counter& series) : series_(&series) {}
  void add(double amount = 1) const;

 private:
  prometheus::Counter* series_;
};

class Gauge {
 public:
  explicit Gauge(prometheus::Gauge& series) : series_(&series) {}
  void set(double value) const;

 private:
  prometheus::Gauge* series_;
};

class Histogram {
 public:
  explicit Histogram(prometheus::Histogram& series) : series_(&series) {}
  void observe(double value) const;

 private:
  prometheus::Histogram* series_;
};

class Registry {
 public:
  Registry();
  ~Registry();

  // Each finds the series of that name and those labels, or makes it.
  Counter counter(const std::string& name, const std::string& help, const Labels& labels = {});
  Gauge gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  Histogram histogram(const std::string& name, const std::string& help, const std::vector<double>& bounds,
                      const Labels& labels = {});

  // Calls `fill` for every scrape with an empty registry, whose series are served once. This is the way to
  // report current state: it costs nothing between scrapes, and a deleted group's series go with it.
  void on_scrape(std::function<void(Registry& scrape)> fill);

  // Everything, in Prometheus's text format.
  std::string text() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slotwarden::metrics
