#include "band/band_cache.h"

namespace riskbound {
namespace {

constexpr Rank max_cached_doubles = 25'000'000;

// The approximate memory use of `band`, in doubles. The constant 4096 accounts for the interpolants
// of levels that are not stored, and limits the number of cache entries.
Rank estimate_band_size(const Band& band) {
  return band.lower.stored_count() + band.mirror.stored_count() + 4096;
}

}  // namespace

BandCache& BandCache::shared() {
  static BandCache cache;
  return cache;
}

Band BandCache::invert(const Statistic& statistic, Rank n, double delta, int sides) {
  const Key key{statistic.cache_key().value_or(std::pair(0., 0.)), n, delta, sides};
  std::unique_lock<std::mutex> lock(mutex_);
  if (const auto found = index_.find(key); found != index_.end()) {
    lru_entries_.splice(lru_entries_.begin(), lru_entries_, found->second);
    return found->second->second;
  }
  lock.unlock();
  Band band = statistic.invert(n, delta, sides);
  lock.lock();
  if (index_.count(key) > 0) return band;
  lru_entries_.emplace_front(key, band);
  index_[key] = lru_entries_.begin();
  total_size_ += estimate_band_size(band);
  while (total_size_ > max_cached_doubles) {
    total_size_ -= estimate_band_size(lru_entries_.back().second);
    index_.erase(lru_entries_.back().first);
    lru_entries_.pop_back();
  }
  return band;
}

std::size_t BandCache::clear() {
  const std::lock_guard<std::mutex> lock(mutex_);
  const std::size_t entry_count = index_.size();
  index_.clear();
  lru_entries_.clear();
  total_size_ = 0;
  return entry_count;
}

}  // namespace riskbound
