#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "reports/reports.hpp"

namespace tcmpi::reports {
namespace {

using Json = nlohmann::ordered_json;

struct ToJson {
  Json operator()(tables::Unavailable /*none*/) const { return nullptr; }
  Json operator()(const std::string& text) const { return valid_utf8(text); }
  Json operator()(const tables::TextList& texts) const {
    Json list = Json::array();
    for (const std::string& text : texts) list.push_back((*this)(text));
    return list;
  }
  template <class Plain>
  Json operator()(const Plain& value) const {
    return value;
  }
};

Json to_json(const tables::Table& table) {
  Json rows = Json::array();
  for (const auto& row : table.rows) {
    Json& object = rows.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      object[table.columns[column].key] = std::visit(ToJson(), row[column].content);
    }
  }
  if (table.layout == tables::Layout::record) return rows.empty() ? Json() : rows.front();
  return table.measured ? rows : Json();
}

}  // namespace

std::string render_json(const tables::Report& report) {
  Json json;
  Json reasons = Json::object();
  for (const tables::Table& table : report.tables) {
    std::string path = "/" + table.name;
    std::replace(path.begin(), path.end(), '.', '/');
    json[Json::json_pointer(path)] = to_json(table);
    if (!table.why_empty.empty()) reasons[table.name] = valid_utf8(table.why_empty);
  }
  json["why_empty"] = reasons;
  // All ASCII, so that no name can steer a terminal that the JSON is printed on.
  return json.dump(2, ' ', true) + "\n";
}

}  // namespace tcmpi::reports
