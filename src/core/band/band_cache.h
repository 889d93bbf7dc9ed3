// Caching of the bands that Statistic::invert() returns.
#pragma once

#include <list>
#include <map>
#include <mutex>
#include <tuple>

#include "band/statistic.h"

namespace riskbound {

// A thread-safe least-recently-used cache of bands, limited to about 200 MB.
class BandCache {
 public:
  // The process-wide cache, for statistics that have a cache key.
  static BandCache& shared();

  Band invert(const Statistic& statistic, Rank n, double delta, int sides);

  // Empties the cache, and returns the number of bands removed.
  std::size_t clear();

 private:
  using Key = std::tuple<std::pair<double, double>, Rank, double, int>;
  using Entries = std::list<std::pair<Key, Band>>;

  std::mutex mutex_;
  Entries lru_entries_;
  std::map<Key, Entries::iterator> index_;
  // In doubles.
  Rank total_size_ = 0;
};

// Inverts a statistic through the shared cache if it has a cache key, and otherwise through a
// private cache that is freed with the last copy of the Inverter.
class Inverter {
 public:
  explicit Inverter(std::shared_ptr<const Statistic> statistic)
      : statistic_(std::move(statistic)),
        private_cache_(statistic_->cache_key() ? nullptr : std::make_shared<BandCache>()) {}

  Band invert(Rank n, double delta, int sides) const {
    return (private_cache_ ? *private_cache_ : BandCache::shared())
        .invert(*statistic_, n, delta, sides);
  }
  const Statistic& statistic() const { return *statistic_; }
  bool is_thread_safe() const { return !private_cache_; }

 private:
  std::shared_ptr<const Statistic> statistic_;
  std::shared_ptr<BandCache> private_cache_;
};

}  // namespace riskbound
