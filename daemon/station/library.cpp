#include "daemon/station/library.h"

#include <algorithm>
#include <boost/crc.hpp>

#include "core/scan/scanner.h"
#include "daemon/runtime/log.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/rig/rig_file.h"
#include "proto/scan/recipe_file.h"

namespace stria {
namespace {

using Recipes = std::vector<std::shared_ptr<LoadedRecipe>>;

std::shared_ptr<const LoadedRig> CheckedRig(const StationConfig& config, const std::string& text) {
  auto loaded = std::make_shared<LoadedRig>(LoadedRig{ParseRig(text, config.rig), text});
  for (const RigCamera& camera : loaded->rig.cameras) {
    if (std::ranges::none_of(config.cameras, [&](const auto& entry) { return entry.first == camera.name; })) {
      throw Error("{}: has a camera '{}', which {} lacks", config.rig.string(), camera.name, config.file.string());
    }
  }
  try {
    if (config.laser) const Scanner can_scan(loaded->rig);
  } catch (const Error& error) {
    throw Error("{}: {}", config.rig.string(), error.what());
  }
  return loaded;
}

void AddRecipe(Recipes& recipes, const std::string& text, const std::filesystem::path& file) {
  const auto added = std::make_shared<LoadedRecipe>(LoadedRecipe{ParseRecipe(text, file), text, file, 0, {}, {}});
  if (added->recipe.reference) {
    constexpr std::size_t kMaxReferenceBytes = std::size_t{512} << 20;
    added->reference =
        std::make_shared<std::string>(ReadFile(file.parent_path() / added->recipe.reference_file, kMaxReferenceBytes));
    boost::crc_32_type crc;
    crc.process_bytes(added->reference->data(), added->reference->size());
    added->reference_note =
        fmt::format("\n# The reference has {} bytes, CRC-32 {:08x}.\n", added->reference->size(), crc());
  }
  for (const auto& other : recipes) {
    const bool same_name = other->recipe.name == added->recipe.name;
    if (same_name || (added->recipe.number != 0 && other->recipe.number == added->recipe.number)) {
      throw Error("{}: has the same {} as {}", file.string(), same_name ? "name" : "number", other->file.string());
    }
  }
  recipes.push_back(added);
}

[[noreturn]] void RefuseRecipeName(const Recipes& recipes, const std::string& name, const std::string& context) {
  std::vector<std::string_view> names;
  for (const auto& loaded : recipes) names.push_back(loaded->recipe.name);
  throw Refused(Refusal::kNoRecipe, fmt::format("{}there is no recipe '{}'; {}", context, name,
                                                names.empty() ? "the station has none" : Suggestion(name, names)));
}

}  // namespace

LibraryFiles ReadLibrary(const StationConfig& config) {
  LibraryFiles files;
  if (std::filesystem::exists(config.rig)) files.rig = CheckedRig(config, ReadFile(config.rig));
  std::vector<std::filesystem::path> paths;
  if (std::filesystem::exists(config.recipes)) {
    if (!std::filesystem::is_directory(config.recipes)) throw Error("{}: must be a folder", config.recipes.string());
    for (const auto& entry : std::filesystem::directory_iterator(config.recipes)) {
      const auto& path = entry.path();
      const bool hidden = path.filename().string().starts_with('.');
      if (!hidden && (path.extension() == ".yaml" || path.extension() == ".yml")) paths.push_back(path);
    }
  }
  std::ranges::sort(paths);
  for (const auto& path : paths) AddRecipe(files.recipes, ReadFile(path), path);
  for (const std::string& name : {config.recipe, config.master ? config.master->recipe : ""}) {
    if (!name.empty() && std::ranges::none_of(files.recipes, [&](const auto& r) { return r->recipe.name == name; })) {
      RefuseRecipeName(files.recipes, name, fmt::format("{}: in {} ", config.file.string(), config.recipes.string()));
    }
  }
  return files;
}

Library::Library(const StationConfig& config, LibraryFiles files, Archive& archive, Hub& hub)
    : config_(config), archive_(archive), hub_(hub), files_(std::move(files)), active_(config.recipe) {
  hub.AddEvent("change");
  const auto restore = [this] {
    Log(files_, "start-up");
    if (const Json chosen = archive_.Recall("recipe"); chosen.is_string()) active_ = chosen;
    ChooseOnlyRecipe("start-up");
    changed.Emit();
  };
  restore();
  recovered_ = archive.recovered.Connect(restore);
}

std::vector<std::shared_ptr<const LoadedRecipe>> Library::recipes() const {
  return {files_.recipes.begin(), files_.recipes.end()};
}

std::shared_ptr<const LoadedRecipe> Library::Find(const std::string& name) const {
  const auto found = std::ranges::find_if(files_.recipes, [&](const auto& r) { return r->recipe.name == name; });
  return found == files_.recipes.end() ? nullptr : *found;
}

std::shared_ptr<const LoadedRecipe> Library::FindNumber(int number) const {
  const auto found = std::ranges::find_if(files_.recipes, [&](const auto& r) { return r->recipe.number == number; });
  return number == 0 || found == files_.recipes.end() ? nullptr : *found;
}

void Library::Activate(const std::string& name, const std::string& who) {
  if (!Find(name)) RefuseRecipeName(files_.recipes, name, "");
  if (name == active_) return;
  active_ = name;
  archive_.Run([name, who](Store& store) {
    store.database().Transaction([&] {
      store.Remember("recipe", name);
      store.LogChange(who, "active recipe", name);
    });
  });
  Announce(who, "active recipe", name);
}

std::shared_ptr<const LoadedRecipe> Library::SaveRecipe(const std::string& text, const std::string& who) {
  const std::filesystem::path shown = config_.recipes / "(sent)";
  const std::string name = ParseRecipe(text, shown).name;
  if (name == shown.filename()) throw Error("the recipe needs a 'name'");
  const auto old = Find(name);
  if (!old && !IsPlainName(name)) throw Error("a new recipe's name may hold only letters, digits, '-' and '_'");
  std::filesystem::path file = old ? old->file : config_.recipes / (name + ".yaml");
  if (!old && std::filesystem::exists(file)) throw Error("{} already holds another recipe", file.string());
  LibraryFiles files = files_;
  std::erase(files.recipes, old);
  AddRecipe(files.recipes, text, file);
  std::filesystem::create_directories(config_.recipes);
  Adopt(std::move(files), who, [&] { WriteFile(file, text); });
  Announce(who, "recipe", name);
  return Find(name);
}

void Library::SaveRig(const std::string& text, const std::string& who) {
  LibraryFiles files = files_;
  files.rig = CheckedRig(config_, text);
  Adopt(std::move(files), who, [&] { WriteFile(config_.rig, text); });
  Announce(who, "rig", "rig");
}

void Library::Reload(const std::string& who) {
  Adopt(ReadLibrary(config_), who, [] {});
  Announce(who, "reload", "");
}

bool Library::Log(LibraryFiles& files, const std::string& who, const std::function<void()>& save) {
  std::exception_ptr not_saved;
  const bool logged = archive_.Wait([&](Store& store) {
    store.database().Transaction([&] {
      if (files.rig) store.Adopt({"rig", "rig", files.rig->text}, who);
      for (auto& loaded : files.recipes) {
        if (loaded->reference) store.Adopt({"reference", loaded->recipe.name, *loaded->reference}, who);
        const int revision = store.Adopt(loaded->Stored(), who);
        if (revision == loaded->revision) continue;
        loaded = std::make_shared<LoadedRecipe>(*loaded);  // A scan may be reading the old one.
        loaded->revision = revision;
      }
      try {
        if (save) save();
      } catch (...) {
        not_saved = std::current_exception();
        throw;
      }
    });
  });
  if (not_saved) std::rethrow_exception(not_saved);
  return logged;
}

void Library::Adopt(LibraryFiles files, const std::string& who, const std::function<void()>& save) {
  if (!Log(files, who, save)) throw Refused(Refusal::kFault, "the change cannot be logged: the store is out of use");
  files_ = std::move(files);
  ChooseOnlyRecipe(who);
}

// Never in place of one that was chosen and has gone.
void Library::ChooseOnlyRecipe(const std::string& who) {
  if (active_.empty() && files_.recipes.size() == 1) Activate(files_.recipes.front()->recipe.name, who);
}

void Library::Announce(const std::string& who, const std::string& kind, const std::string& name) {
  LogInfo(fmt::format("{}{}{}, by {}", kind, name.empty() ? "" : ": ", name, who));
  hub_.Publish({{"type", "change"}, {"time", TimeStamp()}, {"who", who}, {"kind", kind}, {"name", name}});
  changed.Emit();
}

}  // namespace stria
