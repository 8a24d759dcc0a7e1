#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "daemon/store/store.h"
#include "proto/base/files.h"
#include "tools/cli/store/backup.h"

namespace stria {
namespace {

namespace fs = std::filesystem;

// Root restores, and the daemon's own user must then be able to use what it finds.
void OwnLikeFolder(const fs::path& path) {
  struct stat folder {};
  if (::geteuid() == 0 && ::stat(path.parent_path().c_str(), &folder) == 0 &&
      ::lchown(path.c_str(), folder.st_uid, folder.st_gid) != 0) {
    throw Error("{}: cannot set its owner", path.string());
  }
}

void MakeFolders(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  MakeFolders(folder.parent_path());
  if (fs::create_directory(folder)) OwnLikeFolder(folder);
}

class Restoration {
 public:
  Restoration(const fs::path& file, const StationPlace& place) : file_(file), backup_(file, true) {
    if (backup_.Integer("SELECT count(*) FROM sqlite_schema WHERE name = ?", {kBackupTable}) == 0) {
      throw Error("{}: not a backup of a station", file.string());
    }
    RequireSound(backup_, file);
    std::string text;
    backup_.Run(fmt::format("SELECT bytes FROM {} WHERE role = 'station'", kBackupTable), {},
                [&](const SqlRow& row) { text = row.Text(0); });
    config_ = PlacesOf(Yaml::Parse(text, file), place);
    backup_.Run(fmt::format("SELECT role, path FROM {}", kBackupTable), {},
                [&](const SqlRow& row) { touched_.push_back(Destination(row.Text(0), row.Text(1))); });
    report_.files = std::ssize(touched_);
    report_.inspections = backup_.Integer("SELECT count(*) FROM inspections");
    for (const char* suffix : {"", "-wal", "-shm"})
      touched_.push_back(config_.state / (std::string(kStoreFileName) + suffix));
    // A recipe that the backup lacks could clash with one that it has.
    if (fs::is_directory(config_.recipes)) {
      for (const auto& entry : fs::directory_iterator(config_.recipes)) {
        if (entry.is_regular_file()) touched_.push_back(entry.path());
      }
    }
  }

  BackupReport Run(const RestoreOptions& options) {
    const auto taken = std::ranges::find_if(touched_, [](const fs::path& path) { return fs::exists(path); });
    MakeFolders(config_.state);
    const fs::path lock_file = config_.state / "striad.lock";
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock(std::fopen(lock_file.c_str(), "ae"), &std::fclose);
    if (!lock) throw Error("{}: {}", lock_file.string(), std::generic_category().message(errno));
    OwnLikeFolder(lock_file);
    if (::flock(::fileno(lock.get()), LOCK_EX | LOCK_NB) != 0)
      throw Error("striad is using {}; stop it first", config_.state.string());
    if (taken != touched_.end() && !options.replace) {
      throw Error("{} exists; with --replace, what is there now is set aside and kept", taken->string());
    }

    const std::int64_t last_id = std::max(LastId(), options.next_id - 1);
    const fs::path staged = StageStore();
    if (taken != touched_.end()) SetAside();
    WriteFiles();
    Put(config_.state / "last-id", fmt::format("{:019}\n", std::max(last_id, LastId())), fs::perms(0640));
    fs::rename(staged / kStoreFileName, config_.state / kStoreFileName);
    OwnLikeFolder(config_.state / kStoreFileName);
    fs::remove_all(staged);
    report_.notes.emplace_back("the station will come up stopped; check it, then run: stria start");
    return report_;
  }

 private:
  [[nodiscard]] fs::path Destination(const std::string& role, const fs::path& below) const {
    if (role == "station") return config_.file;
    if (role == "rig") return config_.rig;
    if (below.empty() || below.is_absolute() || std::ranges::count(below, "..") > 0) {
      throw Error("{}: names a file outside the station's folders", file_.string());
    }
    return (role == "recipes" ? config_.recipes : role == "state" ? config_.state : config_.file.parent_path()) / below;
  }

  [[nodiscard]] std::int64_t LastId() const {
    std::int64_t id = 0;
    std::ifstream(config_.state / "last-id") >> id;
    return id;
  }

  // What the station remembered about the line is out of date: the PLC's last result, and the check on the master.
  fs::path StageStore() {
    fs::path staged = config_.state / "restoring";
    fs::remove_all(staged);
    MakeFolders(staged);
    fs::copy_file(file_, staged / kStoreFileName);
    fs::permissions(staged / kStoreFileName, fs::perms(0640));
    {
      // Nothing else has this copy, so it needs no journal.
      Database copy(staged / kStoreFileName);
      copy.Run("PRAGMA journal_mode = OFF");
      copy.Run(fmt::format("DROP TABLE {}", kBackupTable));
      copy.Run("DELETE FROM memory WHERE key IN ('plc.result', 'master')");
      copy.Run("VACUUM");
    }
    Store store(staged);
    store.Remember("stopped", true);
    const char* user = std::getenv("SUDO_USER") != nullptr ? std::getenv("SUDO_USER") : std::getenv("USER");
    store.LogChange(user != nullptr ? user : fmt::format("uid {}", ::getuid()), "restore", file_.filename());
    return staged;
  }

  // All is copied before anything is removed, so that a full disk stops the restore with nothing lost.
  void SetAside() {
    const fs::path aside = config_.state / ("before-restore-" + TimeStamp());
    for (const fs::path& path : touched_) {
      if (!fs::exists(path)) continue;
      MakeFolders((aside / path.relative_path()).parent_path());
      fs::copy_file(path, aside / path.relative_path(), fs::copy_options::skip_existing);
    }
    if (const int folder = ::open(aside.c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
      ::syncfs(folder);
      ::close(folder);
    }
    for (const fs::path& path : touched_) fs::remove(path);
    report_.notes.push_back(fmt::format("what was there before is in {}", aside.string()));
  }

  static void Put(const fs::path& path, std::string_view bytes, fs::perms mode) {
    MakeFolders(path.parent_path());
    // The mode comes before the bytes, which may be a password.
    std::ofstream(path, std::ios::app).close();
    fs::permissions(path, mode & fs::perms::all);
    WriteFile(path, bytes);
    OwnLikeFolder(path);
  }

  void WriteFiles() {
    backup_.Run(fmt::format("SELECT role, path, mode, bytes FROM {}", kBackupTable), {}, [&](const SqlRow& row) {
      Put(Destination(row.Text(0), row.Text(1)), row.Text(3), static_cast<fs::perms>(row.Integer(2)));
    });
  }

  fs::path file_;
  Database backup_;
  StationConfig config_;
  std::vector<fs::path> touched_;
  BackupReport report_;
};

}  // namespace

BackupReport Restore(const fs::path& file, const StationPlace& place, const RestoreOptions& options) {
  return Restoration(file, place).Run(options);
}

}  // namespace stria
