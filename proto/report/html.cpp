#include "proto/report/html.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/base/base64.h"
#include "proto/recording/image_file.h"

namespace stria {
namespace {

constexpr std::string_view kStyle =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;max-width:820px;margin:2em auto;padding:0 1em}"
    "h1{font-size:1.5em}h2{font-size:1.1em;margin-top:1.8em}img,svg{max-width:100%;display:block}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums;margin:1em 0}"
    "th,td{text-align:right;padding:.3em .6em;border-bottom:1px solid "
    "#d5dae1}th:first-child,td:first-child{text-align:left}"
    ".banner{font-size:1.4em;font-weight:700;padding:.5em .8em;border-radius:6px;color:#fff;background:#5b6472;"
    "print-color-adjust:exact}.pass{background:#17753c}.rework{background:#9a6400}.scrap{background:#b3261e}"
    "svg text{font-size:12px;fill:#1c2430}";

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string SvgText(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, Escaped(text));
}

std::string SvgLine(double x1, double y1, double x2, double y2, std::string_view colour, double width) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>)", x1, y1, x2, y2,
                     colour, width);
}

}  // namespace

HtmlPage::HtmlPage(std::string_view title)
    : html_(fmt::format(
          "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{0}</title><style>{1}</style>\n"
          "<h1>{0}</h1>\n",
          Escaped(title), kStyle)) {}

void HtmlPage::AddBanner(std::string_view kind, std::string_view text) {
  html_ += fmt::format("<p class=\"banner {}\">{}</p>\n", Escaped(kind), Escaped(text));
}

void HtmlPage::AddHeading(std::string_view text) { html_ += fmt::format("<h2>{}</h2>\n", Escaped(text)); }
void HtmlPage::AddParagraph(std::string_view text) { html_ += fmt::format("<p>{}</p>\n", Escaped(text)); }

void HtmlPage::AddTable(const std::vector<std::vector<std::string>>& rows) {
  html_ += "<table>";
  for (const auto& row : rows) {
    html_ += "<tr>";
    for (const std::string& cell : row)
      html_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", Escaped(cell));
    html_ += "</tr>\n";
  }
  html_ += "</table>\n";
}

void HtmlPage::AddPicture(const ImageView& image, std::string_view description) {
  html_ += fmt::format("<img alt=\"{}\" src=\"data:image/png;base64,{}\">\n", Escaped(description),
                       ToBase64(EncodeImage(image, ".png")));
}

void HtmlPage::AddPlot(const Plot& plot) {
  constexpr std::string_view kColours[] = {"#1f5fbf", "#c2571a", "#17753c", "#7a3fb0"};
  std::vector<double> xs;
  std::vector<double> ys;
  for (const auto& series : plot.series) {
    for (const auto& [x, y] : series) {
      xs.push_back(x);
      ys.push_back(y);
    }
  }
  for (const auto& level : plot.levels) ys.push_back(level.second);
  if (xs.empty()) return;
  const auto x_range = std::ranges::minmax(xs);
  const auto y_range = std::ranges::minmax(ys);
  const auto across = [&](double x) {
    return 80.0 + 600.0 * (x - x_range.min) / std::max(1e-12, x_range.max - x_range.min);
  };
  const auto down = [&](double y) {
    return 210.0 - 180.0 * (y - y_range.min) / std::max(1e-12, y_range.max - y_range.min);
  };

  html_ += R"(<svg viewBox="0 0 800 255" role="img">)" + SvgText(70, 14, "start", plot.y_label) +
           SvgText(380, 250, "middle", plot.x_label);
  for (int tick = 0; tick <= 4; ++tick) {
    const double y = std::lerp(y_range.min, y_range.max, tick / 4.0);
    const double x = std::round(std::lerp(x_range.min, x_range.max, tick / 4.0));
    html_ += SvgLine(70, down(y), 690, down(y), "#e3e7ec", 1) +
             SvgText(64, down(y) + 4, "end", fmt::format("{:.3f}", y)) +
             SvgText(across(x), 232, "middle", fmt::format("{:g}", x));
  }
  for (const auto& [name, y] : plot.levels)
    html_ += SvgLine(70, down(y), 690, down(y), "#b3261e", 1) + SvgText(696, down(y) + 4, "start", name);
  for (std::size_t i = 0; i < plot.series.size(); ++i) {
    for (const auto& [x, y] : plot.series[i]) {
      html_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"/>)", across(x), down(y), kColours[i % 4]);
    }
  }
  html_ += "</svg>\n";
}

void HtmlPage::AddToleranceBar(std::string_view name, double value, double uncertainty, double lower, double upper) {
  const auto across = [&](double x) { return std::clamp(290.0 + 380.0 * (x - lower) / (upper - lower), 170.0, 790.0); };
  html_ += R"(<svg viewBox="0 0 800 40" role="img">)" + SvgText(0, 18, "start", name) +
           SvgLine(170, 14, 790, 14, "#f3d9d7", 14) + SvgLine(across(lower), 14, across(upper), 14, "#bfe3cb", 14) +
           SvgLine(across(value - uncertainty), 14, across(value + uncertainty), 14, "#1c2430", 4) +
           SvgLine(across(value), 4, across(value), 24, "#1c2430", 2) +
           SvgText(across(lower), 36, "middle", fmt::format("{:g}", lower)) +
           SvgText(across(upper), 36, "middle", fmt::format("{:g}", upper)) + "</svg>\n";
}

}  // namespace stria
