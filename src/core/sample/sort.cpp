// Recursive bucket sort, followed by an insertion sort of the nearly sorted result. It takes a
// fifth of the time of a comparison sort, which is the fallback for overfull buckets.
#include "sample/sort.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "numeric/tasks.h"
#include "numeric/types.h"

namespace riskbound {
namespace {

constexpr Rank max_bucket_size = 24;
constexpr Rank max_cache_resident_items = 1 << 15;

double get_sort_key(double value) { return value; }
double get_sort_key(const Atom& atom) { return atom.value; }

// Returns the bit pattern of |value| as a number with the sign of `value`: a monotone, roughly
// logarithmic transform.
double approximate_signed_log(double value) {
  const double magnitude = std::abs(value);
  std::int64_t bits = 0;
  std::memcpy(&bits, &magnitude, sizeof bits);
  return std::copysign(real(bits), value);
}

// Distributes `items` into `output`, in buckets of equal width in transform(value). Returns the end
// offset of each bucket, or an empty vector if the transformed `range` is zero or not finite.
template <typename Item, typename Transform>
std::vector<Rank> distribute_to_buckets(const Item* items, Rank size, Item* output, Support range,
                                        const Transform& transform) {
  const Rank bucket_count = size <= max_cache_resident_items ? size : 1024;
  const double low = transform(range.support_min);
  const double density = real(bucket_count - 1) / (transform(range.support_max) - low);
  if (!(density > 0 && density < infinity)) return {};
  const auto get_bucket = [&](const Item& item) {
    return static_cast<Rank>((transform(get_sort_key(item)) - low) * density);
  };
  std::vector<Rank> bucket_ends(bucket_count + 1);
  for (Rank index = 0; index < size; ++index) ++bucket_ends[get_bucket(items[index]) + 1];
  std::partial_sum(bucket_ends.begin(), bucket_ends.end(), bucket_ends.begin());
  if (size > max_cache_resident_items) poll_interrupt();
  for (Rank index = 0; index < size; ++index)
    output[bucket_ends[get_bucket(items[index])]++] = items[index];
  return bucket_ends;
}

template <typename Item>
void sort_items(Item* items, Rank size, Item* buffer, int depth) {
  const auto less = [](const Item& left, const Item& right) {
    return get_sort_key(left) < get_sort_key(right);
  };
  if (size > max_cache_resident_items) poll_interrupt();
  if (std::is_sorted(items, items + size, less)) return;
  if (size < 64 || depth == 6) return boost::sort::pdqsort_branchless(items, items + size, less);
  Support range{infinity, -infinity};
  for (Rank index = 0; index < size; ++index) {
    range.support_min = std::min(range.support_min, get_sort_key(items[index]));
    range.support_max = std::max(range.support_max, get_sort_key(items[index]));
  }
  // Equal-width buckets suit most losses. Overfull ones span many orders of magnitude, so odd
  // depths use logarithmic buckets.
  const std::vector<Rank> ends =
      depth % 2 == 0
          ? distribute_to_buckets(items, size, buffer, range, [](double value) { return value; })
          : distribute_to_buckets(items, size, buffer, range, approximate_signed_log);
  if (ends.empty()) return sort_items(items, size, buffer, depth + 1);
  Rank begin = 0;
  for (const Rank end : ends) {
    if (end - begin > max_bucket_size)
      sort_items(buffer + begin, end - begin, items + begin, depth + 1);
    begin = end;
  }
  // Insertion sort from `buffer` into `items`. The first comparison of each insertion is
  // branchless.
  Item maximum = items[0] = buffer[0];
  for (Rank index = 1; index < size; ++index) {
    const Item item = std::min(buffer[index], maximum, less);
    items[index] = maximum = std::max(maximum, buffer[index], less);
    Rank position = index - 1;
    for (; position > 0 && less(item, items[position - 1]); --position)
      items[position] = items[position - 1];
    items[position] = item;
  }
}

template <typename Item>
void sort_vector(std::vector<Item>& items) {
  // `buffer` is uninitialised, so its memory is never touched if the input is already sorted.
  const std::unique_ptr<Item[]> buffer(new Item[items.size()]);
  sort_items(items.data(), static_cast<Rank>(items.size()), buffer.get(), 0);
}

}  // namespace

void sort_ascending(std::vector<double>& values) { sort_vector(values); }
void sort_ascending(std::vector<Atom>& atoms) { sort_vector(atoms); }

}  // namespace riskbound
