#include "common/metrics/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace slotwarden::metrics {

void Counter::add(double amount) const {
  series_->Increment(amount);
}

void Gauge::set(double value) const {
  series_->Set(value);
}

void Histogram::observe(double value) const {
  series_->Observe(value);
}

struct Registry::State {
  prometheus::Registry registry;
  std::vector<std::function<void(Registry&)>> fillers;
};

Registry::Registry() : state_(std::make_unique<State>()) {}
Registry::~Registry() = default;

Counter Registry::counter(const std::string& name, const std::string& help, const Labels& labels) {
  return Counter(prometheus::BuildCounter().Name(name).Help(help).Register(state_->registry).Add(labels));
}

Gauge Registry::gauge(const std::string& name, const std::string& help, const Labels& labels) {
  return Gauge(prometheus::BuildGauge().Name(name).Help(help).Register(state_->registry).Add(labels));
}

Histogram Registry::histogram(const std::string& name, const std::string& help,
                              const std::vector<double>& bounds, const Labels& labels) {
  auto& family = prometheus::BuildHistogram().Name(name).Help(help).Register(state_->registry);
  return Histogram(family.Add(labels, bounds));
}

void Registry::on_scrape(std::function<void(Registry&)> fill) {
  state_->fillers.push_back(std::move(fill));
}

std::string Registry::text() const {
  Registry scrape;
  for (const auto& fill : state_->fillers) fill(scrape);
  prometheus::TextSerializer serializer;
  return serializer.Serialize(state_->registry.Collect()) +
         serializer.Serialize(scrape.state_->registry.Collect());
}

}  // namespace slotwarden::metrics
