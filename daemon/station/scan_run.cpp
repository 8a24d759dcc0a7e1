#include "daemon/station/scan_run.h"

#include <algorithm>

#include "daemon/station/station.h"
#include "proto/scan/scan_messages.h"

namespace stria {

struct ScanRun::Observed {
  FrameInfo info;
  PerCamera<bool> present;
  std::optional<double> progress;
  Instant exposed;  // When its last exposure ended.
  Observation observation;
  KeptFrames frames;
  std::vector<Json> events;
};

ScanRun::ScanRun(Station& station, std::shared_ptr<ScanPool> pool, ScanRequest request, std::int64_t number,
                 std::function<void(ScanResultPtr)> done)
    : station_(station),
      pool_(std::move(pool)),
      request_(std::move(request)),
      done_(std::move(done)),
      result_(pool_->NewResult()),
      observing_(station.workers) {
  const StationConfig& config = station.config;
  result_->number = number;
  result_->rig = request_.rig && !request_.inspect ? request_.rig : station.library.rig();
  if (!result_->rig) throw Refused(Refusal::kFault, "the station is not calibrated");
  if (request_.master && !config.master) throw Refused(Refusal::kUnsupported, "the station has no master part");
  const auto recipe = request_.master ? station.library.Find(config.master->recipe) : station.library.active();
  if (request_.inspect && !recipe && !station.library.recipes().empty()) {
    throw Refused(Refusal::kNoRecipe, "no recipe is active; choose one with: stria recipe NAME");
  }
  if (request_.inspect) result_->recipe = recipe;
  result_->options.laser = request_.laser.value_or(recipe ? recipe->recipe.laser : 1);
  if (config.sweep) {
    if (request_.open_ended) throw Refused(Refusal::kUnsupported, "the station has no conveyor");
    pulses_us_ = PlanSweep(station, request_, recipe ? &recipe->recipe : nullptr);
  } else if (!request_.open_ended && !config.conveyor->length_mm) {
    throw Refused(Refusal::kUnsupported, "set conveyor.length_mm, or begin and end the scan");
  } else if (config.conveyor->source == PositionSource::kPlc && !station.conveyor.last_report()) {
    throw Refused(Refusal::kUnsupported, "nobody has reported the conveyor's position");
  }
  watch_.emplace(station, result_->rig->rig, request_.expect_stripe && config.safety.expect_stripe);
  if (request_.keep_frames || (result_->recipe && config.failed_frames_mb > 0.0)) film_ = pool_->NewFilm();
  if (result_->recipe) {
    TakeId();
  } else {
    station.loop.Post([this] { Capture(); });
  }
}

ScanRun::~ScanRun() = default;

void ScanRun::TakeId() {
  const auto begun = std::make_shared<Json>(
      MessageOf(InvalidInspection(result_->recipe->recipe,
                                  "the station ended, or its store failed, before the result was stored"),
                InvalidCause::kRestart));
  station_.archive.Run(
      [begun, recipe = result_->recipe, rig = result_->rig, with_begin = request_.with_begin](Store& store) {
        store.database().Transaction([&] {
          *begun = store.Begin(*begun, recipe->Stored(), {"rig", "rig", rig->text});
          if (with_begin) with_begin(store, begun->at("id"));
        });
      },
      [this, begun](const std::string& error) {
        if (error.empty()) {
          unfinished_ = *begun;
        } else {
          Spoil(InvalidCause::kFault, error);
        }
        if (request_.begun) request_.begun(error.empty() ? std::optional<std::int64_t>(begun->at("id")) : std::nullopt);
        Capture();
      });
}

void ScanRun::Capture() {
  stage_ = Stage::kCapturing;
  if (end_wanted_) return EndCapture();
  // The last scan's verdict did not wait for every camera's word on the laser. Lighting it again does.
  laser_changed_ = station_.laser.changed.Connect([this] { StartSource(); });
  StartSource();
}

void ScanRun::StartSource() {
  if (stage_ != Stage::kCapturing || station_.laser.checking()) return;
  laser_changed_.reset();
  const ScanSource::Sink sink{
      [this](CapturedSet set) { Add(std::move(set)); }, [this] { EndCapture(); },
      [this] { Spoil(InvalidCause::kFault, "every camera that the scan began with has failed"); }};
  const Rig& rig = result_->rig->rig;
  const StationConfig& config = station_.config;
  source_ = config.sweep ? StartSweep(station_, rig, result_->options.laser, pulses_us_, sink)
                         : StartConveyorScan(station_, rig, result_->options.laser,
                                             request_.open_ended ? std::nullopt : config.conveyor->length_mm, sink);
  timeout_ = station_.loop.At(Now() + FromSeconds(config.safety.scan_s), [this] {
    Spoil(InvalidCause::kTimeout, fmt::format("the scan outlasted safety.scan_s, {} s", station_.config.safety.scan_s));
  });
}

void ScanRun::Add(CapturedSet set) {
  watch_->DropRepeats(set);
  if (stage_ != Stage::kCapturing) return;
  if (sets_ > kMaxProfilesPerScan) {
    return Spoil(InvalidCause::kTimeout, fmt::format("the scan has more than {} profiles", kMaxProfilesPerScan));
  }
  set.info.frame = sets_++;
  if (!set.info.laser) dark_ = set;
  const auto observed = MakeRecycled<Observed>();
  observed->info = set.info;
  observed->progress = source_->progress();
  for (const FramePtr& frame : set.frames) {
    observed->present.push_back(frame != nullptr);
    if (!frame) continue;
    observed->exposed = std::max(observed->exposed, frame->exposure_end);
    kept_bytes_ += static_cast<double>(frame->image.stride()) * frame->image.height();
  }
  short_sets_ += std::ranges::count(observed->present, false) > 0 ? 1 : 0;
  if (kept_bytes_ > station_.config.scan_memory_mb * 1e6) film_.reset();
  observing_.Run(
      [observed, set = std::move(set), dark = dark_, pool = pool_, rig = result_->rig, options = result_->options,
       keep = film_ != nullptr, profile = station_.hub.Wants("profile"), points = station_.hub.Wants("points")] {
        if (keep) observed->frames = pool->Copy(set);
        if (!set.info.laser) return;
        observed->observation = pool->Observe(rig, options, set, dark);
        if (profile) observed->events.push_back(ProfileMessage(observed->observation.profile));
        if (points) {
          observed->events.push_back(ProfileMessage(observed->observation.profile, true));
          observed->events.back()["type"] = "points";
        }
      },
      [this, observed](const std::string& error) {
        if (error.empty()) {
          Accept(*observed);
        } else {
          Spoil(InvalidCause::kFault, error);
        }
        Measure();
      });
}

void ScanRun::Accept(Observed& observed) {
  if (film_) film_->push_back(std::move(observed.frames));
  if (station_.hub.Wants("progress")) {
    station_.hub.Publish({{"type", "progress"},
                          {"scan", result_->number},
                          {"frame", observed.info.frame},
                          {"fraction", observed.progress ? Json(Rounded(*observed.progress, 4)) : Json()}});
  }
  if (!observed.info.laser) return;
  for (Json& event : observed.events) {
    event["scan"] = result_->number;
    event["exposed_s"] = Rounded(Seconds(observed.exposed.time_since_epoch()));
    station_.hub.Publish(event);
  }
  result_->observations.push_back(std::move(observed.observation));
  station_.control.observed.Emit(result_->observations.back());
  if (!cause_) watch_->Check(result_->observations.back(), observed.present);
}

void ScanRun::Spoil(InvalidCause cause, const std::string& reason) {
  if (stage_ == Stage::kStoring || cause_) return;
  cause_ = cause;
  spoilt_ = reason;
  EndCapture();
}

void ScanRun::EndCapture() {
  end_wanted_ = true;
  if (stage_ != Stage::kCapturing) return;
  stage_ = Stage::kObserving;
  captured_ = Now();
  if (source_) lapse_ = source_->lapse();
  source_.reset();
  timeout_.reset();
  dark_ = {};
  station_.laser.Order(0);
  // Not at once: a caller further up may still be adding to the observations.
  timeout_ = station_.loop.At(Now(), [this] { Measure(); });
}

void ScanRun::Measure() {
  if (stage_ != Stage::kObserving || observing_.pending() > 0) return;
  stage_ = Stage::kMeasuring;
  if (!cause_) watch_->Finish();
  result_->film = film_;
  const bool lacking = 10 * short_sets_ > sets_;
  const bool blind = std::ranges::any_of(result_->observations, [](const Observation& observation) {
    return std::ranges::any_of(observation.stripes, [](const Stripe& stripe) { return stripe.samples.empty(); });
  });
  const auto rig = result_->rig;
  if (blind) result_->rig = station_.experience.Complete(rig, result_->options.laser);
  const auto findings = std::make_shared<Findings>();
  station_.workers.Run(
      [result = result_, findings, rig, lacking, recipes = station_.library.recipes(), spoilt = cause_.has_value()] {
        if (!spoilt) *findings = MeasureScan(*result, rig->rig, lacking, recipes);
      },
      [this, findings, rig](const std::string& error) {
        if (!error.empty()) Spoil(InvalidCause::kMeasurement, error);
        findings_ = std::move(*findings);
        if (!cause_ && result_->recipe) ReportDrift();
        if (!cause_ && station_.config.sweep && rig == station_.library.rig()) CheckServoCount(*rig);
        stage_ = Stage::kConfirming;
        laser_changed_ = station_.laser.changed.Connect([this] { Judge(); });
        Judge();
      });
}

// It does not stop the station, since the next scan shows whether it still holds.
void ScanRun::ReportDrift() {
  const Drift& drift = findings_.drift;
  for (const auto& [source, detail] : {std::pair{"geometry", drift.fault}, {"optics", drift.warning}}) {
    if (detail.empty()) {
      station_.faults.Clear(FaultCode::kCalibration, source);
    } else {
      station_.faults.Raise({FaultCode::kCalibration, source, detail});
    }
  }
  if (!drift.fault.empty()) Spoil(InvalidCause::kFault, drift.fault);
}

void ScanRun::CheckServoCount(const LoadedRig& rig) {
  const auto offset_us =
      station_.experience.Learn(rig, result_->options.laser, result_->scan, station_.config.sweep->slack_us);
  if (!offset_us) return station_.faults.Clear(FaultCode::kServoCount);
  station_.laser.CorrectCount(std::round(*offset_us));
  const std::string detail = fmt::format(
      "the servo was {:+.0f} us from its counted position, as after a controller reset; the count is corrected",
      *offset_us);
  station_.faults.Raise({.code = FaultCode::kServoCount, .source = "", .detail = detail, .latched = true});
  Spoil(InvalidCause::kFault, detail);
}

Json ScanRun::MessageOf(const Inspection& inspection, std::optional<InvalidCause> cause) const {
  Json message = {{"type", "inspection"},
                  {"id", unfinished_.is_null() ? Json() : unfinished_["id"]},
                  {"time", time_},
                  {"station", station_.config.name},
                  {"part", request_.part}};
  message.update(InspectionMessage(inspection));
  message["revision"] = unfinished_.is_null() ? Json() : unfinished_["revision"];
  if (inspection.verdict == Verdict::kInvalid) message["cause"] = Name(cause.value_or(InvalidCause::kMeasurement));
  if (!findings_.looks_like.empty()) message["looks_like"] = findings_.looks_like;
  if (request_.master) message["master"] = true;
  message["by"] = request_.who;
  message["profiles"] = result_->observations.size();
  message.update(request_.tags);
  return message;
}

// A verdict waits until a camera has seen the laser go, so that no new part follows under a stuck one.
void ScanRun::Judge() {
  if (stage_ != Stage::kConfirming || station_.laser.awaited()) return;
  stage_ = Stage::kStoring;
  result_->spoilt = spoilt_;
  if (cause_) result_->scan.problem = spoilt_;  // So that nothing is measured later from its cloud.
  if (const auto& seen = result_->observations; !seen.empty()) {
    result_->capture_s = seen.back().profile.info.time_s - seen.front().profile.info.time_s;
  }
  if (!result_->recipe) return Finish(ScanSummary(*result_));

  Inspection& inspection = findings_.inspection;
  if (cause_) inspection = InvalidInspection(result_->recipe->recipe, spoilt_);
  if (!cause_ && inspection.degraded) cause_ = InvalidCause::kDegraded;
  if (!lapse_.empty() && inspection.verdict != Verdict::kScrap) {
    inspection.verdict = Verdict::kInvalid;
    inspection.reason += (inspection.reason.empty() ? "" : "; ") + lapse_;
  }
  if (inspection.verdict == Verdict::kPass && !request_.master && station_.master.due()) {
    cause_ = InvalidCause::kMasterDue;
    inspection.verdict = Verdict::kInvalid;
    inspection.reason = "the check on the master part is due";
  }
  if (unfinished_.is_null()) return Finish(MessageOf(inspection, cause_));
  const Json message = MessageOf(inspection, cause_);
  station_.archive.Run(
      [message, rig = result_->rig](Store& store) {
        store.Finish(message, {"rig", "rig", rig->text});
      },
      [this, message](const std::string& error) { Finish(error.empty() ? message : unfinished_); });
}

void ScanRun::Finish(Json message) {
  result_->message = std::move(message);
  result_->latency_s = Seconds(Now() - captured_);
  // Later, since `done` destroys this.
  station_.loop.Post([done = done_, result = result_] { done(result); });
}

}  // namespace stria
