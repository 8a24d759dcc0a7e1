#include "daemon/capture/laser.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stria {

using namespace std::chrono_literals;

Laser::Laser(EventLoop& loop, Faults& faults, Cameras& cameras, Workers& workers, std::optional<LaserSource> source)
    : loop_(loop),
      faults_(faults),
      cameras_(cameras),
      workers_(workers),
      source_(std::move(source)),
      tried_(!source_),
      confirmed_off_(!source_),
      evidence_(cameras.all().size()) {
  if (!source_) return;
  for (std::size_t camera = 0; camera < evidence_.size(); ++camera) witnesses_.push_back(camera);
  subscriptions_ = {
      cameras.frame_arrived.Connect([this](std::size_t camera, const FramePtr& frame) { OnFrame(camera, frame); }),
      loop.Every(200ms, [this] { thread_ ? thread_->Renew() : void(); }),
      faults.changed.Connect([this](const Fault& fault, bool active) {
        // A person who clears it has looked at the laser. The pictures that showed it are no longer evidence.
        if (fault.code != FaultCode::kLaserStuckOn || active || failed_checks_ == 0) return;
        std::ranges::fill(evidence_, Evidence{});
        failed_checks_ = 0;
        if (online_) BeginCheck();
      })};
  thread_ = std::make_unique<ControllerThread>(
      source_->open, [this](const ControllerReport& report) { loop_.Post([this, report] { OnReport(report); }); });
}

LaserState Laser::state() const {
  if (number_ != 0) return LaserState::kOn;
  return confirmed_off_ ? LaserState::kOff : LaserState::kUnconfirmed;
}

Duration Laser::SettleTime(double servo_us) const {
  return source_->settle + FromSeconds(std::abs(servo_us - servo_us_) / source_->slew_us_per_s);
}

void Laser::Order(int number, std::optional<double> servo_us, Obeyed obeyed) {
  Fail();
  obeyed_ = std::move(obeyed);
  if (!online_ || !thread_) return Fail();
  order_ = thread_->Order(number, servo_us);
  if (servo_us && *servo_us != servo_us_) settling_ = std::max(settling_.value_or(0s), SettleTime(*servo_us));
  if (number == number_) return;
  if (number_ == 0) KeepDarkPictures();
  number_ = number;
  since_.reset();
  confirmed_off_ = false;
  failed_checks_ = 0;
  DropCheck();
  if (number == 0) ExpectCheck();
  changed.Emit();
}

void Laser::KeepDarkPictures() {
  for (std::size_t camera = 0; camera < evidence_.size(); ++camera) {
    // A triggered camera's latest picture may be from when the laser was last lit.
    const FramePtr& latest = cameras_.all()[camera].latest;
    evidence_[camera] = {};
    if (confirmed_off_ && since_ && latest && latest->exposure_begin >= *since_) evidence_[camera].dark = latest;
  }
}

void Laser::CorrectCount(double offset_us) {
  if (thread_) thread_->CorrectCount(offset_us);
  servo_us_ += offset_us;
}

void Laser::Fail() {
  if (obeyed_) loop_.Post([obeyed = std::exchange(obeyed_, nullptr)] { obeyed(std::nullopt); });
}

void Laser::OnReport(const ControllerReport& report) {
  if (report.kind == ControllerReport::Kind::kLost) {
    const bool news = online_ || !tried_;
    online_ = confirmed_off_ = false;
    tried_ = true;
    number_ = 0;
    since_.reset();
    DropCheck();
    Fail();
    faults_.Raise({.code = FaultCode::kControllerLost,
                   .source = "",
                   .detail = fmt::format("laser controller: {}; the laser may be lit", report.problem),
                   .stops = true});
    if (news) changed.Emit();
    return;
  }
  servo_us_ = report.servo_us;
  // For the driver of the laser diode, and for the rest of a byte on the wire.
  constexpr auto kSwitchingTime = 5ms;
  if (settling_ && (report.kind == ControllerReport::Kind::kOpened || report.order == order_)) {
    still_from_ = std::max(still_from_, report.time + *std::exchange(settling_, std::nullopt));
  }
  if (report.kind == ControllerReport::Kind::kOpened) {
    online_ = tried_ = true;
    since_ = report.time + kSwitchingTime;
    ExpectCheck();
    faults_.Clear(FaultCode::kControllerLost);
    changed.Emit();
  } else if (report.order == order_) {
    if (!since_) since_ = report.time + kSwitchingTime;
    if (const Obeyed obeyed = std::exchange(obeyed_, nullptr)) obeyed(report.time);
  }
}

void Laser::DropCheck() {
  ++checks_;
  check_wanted_ = seen_going_ = false;
  check_deadline_ = recheck_ = nullptr;
}

void Laser::BeginCheck() {
  ++checks_;
  check_wanted_ = true;
  impatient_ = false;
  recheck_.reset();
  for (Evidence& evidence : evidence_) evidence = {evidence.dark, evidence.lit, false, std::nullopt};
}

// Nobody waits for cameras that give no frames. If they give some later, the check is made then.
void Laser::ExpectCheck() {
  if (!source_->switchable) return;
  BeginCheck();
  if (std::ranges::none_of(witnesses_, [this](std::size_t witness) {
        const CameraStatus& camera = cameras_.all()[witness];
        return !camera.tried || (camera.online && camera.format.frames_per_s > 0.0);
      })) {
    return;
  }
  check_deadline_ = loop_.At(Now() + 3s, [this] {
    check_deadline_.reset();
    changed.Emit();
  });
}

void Laser::OnFrame(std::size_t camera, const FramePtr& frame) {
  if (!since_ || frame->exposure_begin < *since_ || std::ranges::count(witnesses_, camera) == 0) return;
  if (number_ != 0) {
    evidence_[camera].lit = frame;
    return;
  }
  // A stripe that still moves is smeared, and may be too faint to find.
  const Instant from = std::max(*since_, still_from_);
  if (!check_wanted_ || settling_ || frame->exposure_begin < from) return;
  if (!std::exchange(evidence_[camera].asked, true)) Look(camera, frame);
  impatient_ = frame->exposure_begin - from > 1s;
  Tally();
}

void Laser::Look(std::size_t camera, const FramePtr& after) {
  const Evidence& evidence = evidence_[camera];
  const bool wary = failed_checks_ > 0 || (evidence.lit && evidence.lit->exposure_begin < still_from_);
  const auto sight = MakeRecycled<LaserSight>(LaserSight::kPerhaps);
  workers_.Run(
      [sight, evidence, after, wary, repeats = cameras_.all()[camera].repeats] {
        *sight = LookForLaser({ViewOf(evidence.dark), ViewOf(evidence.lit), ViewOf(after), wary, repeats});
      },
      [this, camera, sight, check = checks_](const std::string&) {
        if (check != checks_) return;
        evidence_[camera].sight = *sight;
        Tally();
      });
}

void Laser::Tally() {
  PerCamera<LaserSight> sights;
  bool all = true;
  for (const std::size_t camera : witnesses_) {
    const Evidence& evidence = evidence_[camera];
    if (evidence.sight) sights.push_back(*evidence.sight);
    all = all && (evidence.sight || (!evidence.asked && (impatient_ || !cameras_.all()[camera].online)));
  }
  if (all) return Conclude(Weigh({sights.data(), sights.size()}));
  const bool going = failed_checks_ == 0 && !sights.empty() && std::ranges::max(sights) == LaserSight::kGone;
  if (std::exchange(seen_going_, going) != going) changed.Emit();
}

void Laser::Conclude(LaserFinding finding) {
  // Once it has been seen to stay on, only the sight of it gone will do.
  if (finding == LaserFinding::kOff || (finding == LaserFinding::kUnknown && failed_checks_ == 0)) {
    confirmed_off_ = finding == LaserFinding::kOff;
    failed_checks_ = 0;
    DropCheck();
    std::ranges::fill(evidence_, Evidence{});
    if (confirmed_off_) faults_.Clear(FaultCode::kLaserStuckOn);
    return changed.Emit();
  }
  check_wanted_ = seen_going_ = false;
  constexpr int kTries = 3;
  if (++failed_checks_ >= kTries) {
    faults_.Raise({.code = FaultCode::kLaserStuckOn,
                   .source = "",
                   .detail = "the laser has been told to go off, but the cameras still see it; cut its power",
                   .stops = true,
                   .latched = true});
    if (std::exchange(check_deadline_, nullptr)) changed.Emit();
  }
  recheck_ = loop_.At(Now() + (failed_checks_ < kTries ? 0ms : 300ms), [this] {
    since_.reset();
    BeginCheck();
    Order(0);
  });
}

}  // namespace stria
