#include "proto/base/yaml.h"

#include <strings.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "core/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

namespace stria {
namespace {

constexpr int kMaxMerges = 64;

constexpr std::size_t kMaxYamlDepth = 32;
constexpr std::size_t kMaxYamlValues = 250'000;

// Measures a file before any of it is kept. An alias counts as all that it stands for.
class SizeCheck : public YAML::EventHandler {
 public:
  // yaml-cpp finds empty documents without end at a stray comma.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 8) throw YAML::ParserException(mark, "a stray ',' or too many '---'");
    anchored_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string&) override {
    Count(mark, 1);
    anchored_[anchor] = 1;
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchored_.contains(anchor)) throw YAML::ParserException(mark, "an alias within its own anchor");
    Count(mark, anchored_[anchor]);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    if (open_.size() == kMaxYamlDepth)
      throw YAML::ParserException(mark, fmt::format("nested deeper than {}", kMaxYamlDepth));
    open_.emplace_back(anchor, values_);
    Count(mark, 1);
  }
  void OnSequenceEnd() override {
    anchored_[open_.back().first] = values_ - open_.back().second;
    open_.pop_back();
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
  }
  void OnMapEnd() override { OnSequenceEnd(); }

 private:
  void Count(const YAML::Mark& mark, std::size_t values) {
    if ((values_ += values) > kMaxYamlValues)
      throw YAML::ParserException(mark, fmt::format("more than the limit of {} values", kMaxYamlValues));
  }

  int documents_ = 0;
  std::size_t values_ = 0;
  std::map<YAML::anchor_t, std::size_t> anchored_;            // How many values each closed anchor holds.
  std::vector<std::pair<YAML::anchor_t, std::size_t>> open_;  // Each open list or map, and the count at its start.
};

// What an editor does not show, or a reader overlooks.
std::string_view UnseenCause(const std::string& text) {
  if (text.find("\n\t") != std::string::npos) return "; indent with spaces, not tabs";
  if (text.find("\xC2\xA0") != std::string::npos)
    return "; the file holds no-break spaces, as text copied from a page does";
  if (text.find("```") != std::string::npos) return "; remove the ``` lines that came with it from a page";
  return "";
}

}  // namespace

Yaml::Yaml(const YAML::Node& node, std::string file, std::string key, int line)
    : node_(std::make_shared<YAML::Node>(node)), file_(std::move(file)), key_(std::move(key)), line_(line) {}

Yaml Yaml::Read(const std::filesystem::path& path) { return Parse(ReadFile(path), path); }

Yaml Yaml::Parse(const std::string& text, const std::filesystem::path& path) {
  // YAML allows CR alone to end a line, and yaml-cpp does not.
  if (text.find('\n') == std::string::npos && text.find('\r') != std::string::npos) {
    std::string mended = text;
    std::ranges::replace(mended, '\r', '\n');
    return Parse(mended, path);
  }
  // yaml-cpp reads to the end of a bracket, at 250 bytes a mark, before it reports what is inside.
  const auto is_mark = [](char letter) { return letter == ',' || letter == '[' || letter == '{'; };
  if (std::cmp_greater(std::ranges::count_if(text, is_mark), kMaxYamlValues))
    throw Error("{}: holds more than the limit of {} values", path.string(), kMaxYamlValues);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (SizeCheck check; parser.HandleNextDocument(check);) {
    }
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.empty()) throw Error("{}: the file is empty{}", path.string(), UnseenCause(text));
    if (documents.size() > 1) throw Error("{}: holds more than one document; remove the '---'", path.string());
    return {documents[0], path.string(), "", 1};
  } catch (const YAML::Exception& error) {
    throw Error("{}:{}: not valid YAML: {}{}", path.string(), error.mark.line + 1, Printable(error.msg),
                UnseenCause(text));
  }
}

void Yaml::Fail(std::string_view problem) const {
  throw Error("{}:{}: {}{}{}", file_, line_, Printable(key_), key_.empty() ? "" : ": ", Printable(problem));
}

void Yaml::ExpectFormat(std::string_view format) const {
  const auto found = Find("format");
  if (!found) Fail(fmt::format("needs the line 'format: {}'", format));
  if (found->Text() != format) found->Fail(fmt::format("is '{}', but this needs '{}'", found->Text(), format));
}

void Yaml::AllowKeys(std::span<const std::string_view> keys) const {
  for (const auto& [key, value] : Entries()) {
    if (std::ranges::find(keys, key) == keys.end()) value.Fail("unknown key; " + Suggestion(key, keys));
  }
}

Yaml Yaml::operator[](std::string_view key) const {
  auto found = Find(key);
  if (!found) Fail(fmt::format("'{}' is missing", key));
  return *std::move(found);
}

std::optional<Yaml> Yaml::Find(std::string_view key) const {
  for (auto& [name, value] : Entries()) {
    if (name == key) return std::move(value);
  }
  return std::nullopt;
}

std::vector<std::pair<std::string, Yaml>> Yaml::Entries() const {
  int merges_left = kMaxMerges;
  return Entries(merges_left);
}

std::vector<std::pair<std::string, Yaml>> Yaml::Entries(int& merges_left) const {
  if (node_->IsNull()) return {};
  if (!IsMap()) Fail("must hold 'key: value' pairs");
  std::vector<std::pair<std::string, Yaml>> entries;
  std::vector<Yaml> merged;
  std::set<std::string> seen;
  for (const auto& entry : *node_) {
    const std::string& name = entry.first.Scalar();
    const Yaml value(entry.second, file_, key_.empty() ? name : key_ + "." + name, entry.first.Mark().line + 1);
    if (!seen.insert(name).second) value.Fail("is given twice");
    if (name == "<<") {
      merged = value.IsList() ? value.Items() : std::vector{value};
    } else {
      entries.emplace_back(name, value);
    }
  }
  for (const Yaml& source : merged) {
    if (--merges_left < 0) Fail(fmt::format("merges more than {} maps", kMaxMerges));
    for (auto& entry : source.Entries(merges_left)) {
      if (seen.insert(entry.first).second) entries.push_back(std::move(entry));
    }
  }
  return entries;
}

std::vector<Yaml> Yaml::Items() const {
  if (!IsList()) Fail("must be a list");
  std::vector<Yaml> items;
  for (const auto& item : *node_) {
    items.push_back({item, file_, fmt::format("{}[{}]", key_, items.size()), std::max(line_, item.Mark().line + 1)});
  }
  return items;
}

bool Yaml::IsList() const { return node_->IsSequence(); }
bool Yaml::IsMap() const { return node_->IsMap(); }

std::string Yaml::Text() const {
  if (!node_->IsScalar()) Fail(node_->IsNull() ? "has no value" : "must be a single value");
  return node_->Scalar();
}

bool Yaml::Flag() const {
  bool flag = false;
  if (!YAML::convert<bool>::decode(*node_, flag)) Fail(fmt::format("is '{}', but must be true or false", Text()));
  return flag;
}

double Yaml::Number(double least, double most) const {
  const std::string text = Text();
  double number = 0.0;
  if (!YAML::convert<double>::decode(*node_, number) || !std::isfinite(number)) {
    Fail(fmt::format("is '{}', but must be a plain number such as 12.5, with a decimal point and no unit", text));
  }
  if (number < least) Fail(fmt::format("is {}, but must be at least {}", text, least));
  if (number > most) Fail(fmt::format("is {}, but must be at most {}", text, most));
  return number;
}

int Yaml::Integer(int least, int most) const {
  const double number = Number(least, most);
  if (number != std::floor(number)) Fail(fmt::format("is {}, but must be a whole number", Text()));
  return static_cast<int>(number);
}

std::vector<double> Yaml::Numbers(std::size_t count) const {
  if (!IsList() || node_->size() != count) Fail(fmt::format("must be a list of {} numbers", count));
  std::vector<double> numbers;
  for (const Yaml& item : Items()) numbers.push_back(item.Number());
  return numbers;
}

Vec3 Yaml::Vector() const { return Vec3(Numbers(3).data()); }

Vec3 Yaml::Direction() const {
  const Vec3 vector = Vector();
  if (vector.norm() < 1e-9) Fail("must not be zero");
  return vector.normalized();
}

std::size_t Yaml::Choice(std::span<const std::string_view> choices) const {
  const std::string text = Text();
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (::strcasecmp(text.c_str(), std::string(choices[i]).c_str()) == 0) return i;
  }
  Fail(fmt::format("'{}' is unknown; {}", text, Suggestion(text, choices)));
}

std::string YamlText(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;
  return {emitter.c_str() + 1, emitter.size() - 2};
}

}  // namespace stria
