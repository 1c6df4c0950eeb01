#include "ring/orders.hpp"

#include <cinttypes>
#include <cstdio>

#include "base/clock.hpp"

namespace tcmpi::ring {

std::string Orders::text() const {
  return std::to_string(sources) + "," + std::to_string(first_rank) +
         (start_paused ? ",1," : ",0,") + std::to_string(delay_end) + "," +
         std::to_string(duration_end) + "," + std::to_string(backlog_limit) + "," +
         std::to_string(metrics_period) + "," + std::to_string(run) + "," +
         std::to_string(io_timeout) + "," + capture_range;
}

Orders Orders::from_text(const std::string& text) {
  Orders orders;
  int paused = 0;
  int range_at = 0;
  std::sscanf(text.c_str(),
              "%u,%d,%d,%" SCNd64 ",%" SCNd64 ",%" SCNu32 ",%" SCNd64 ",%" SCNu64 ",%" SCNd64 ",%n",
              &orders.sources, &orders.first_rank, &paused, &orders.delay_end, &orders.duration_end,
              &orders.backlog_limit, &orders.metrics_period, &orders.run, &orders.io_timeout,
              &range_at);
  if (range_at == 0) return {};
  orders.start_paused = paused != 0;
  orders.capture_range = text.substr(range_at);
  return orders;
}

Nanos read_host_clock() {
  const Nanos offset = time_namespace_offset();
  return read_clock() - offset;
}

}  // namespace tcmpi::ring
