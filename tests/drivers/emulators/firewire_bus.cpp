#include "tests/drivers/emulators/firewire_bus.h"

#include <arpa/inet.h>
#include <linux/firewire-cdev.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <list>
#include <thread>

#include "core/base/error.h"
#include "drivers/sim/sim_imager.h"
#include "tests/drivers/emulators/encode_pixels.h"
#include "tests/drivers/emulators/firewire_wire.h"
#include "tests/drivers/emulators/iidc_camera.h"

// The same as leaks.supp, for the program that holds the bus.
extern "C" const char* __lsan_default_suppressions() { return "leak:libdc1394.so\n"; }

namespace stria {

// One camera, with what the kernel keeps for each program that has it open.
class FirewireBus::Node {
 public:
  Node(FirewireBus& bus, int index)
      : bus_(bus),
        index_(index),
        camera_(Guid(index), bus.industrial_),
        name_(bus.station_->options().rig.cameras.at(index).name),
        imager_(bus.station_, name_),
        listener_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    const std::vector<std::uint32_t> rom = camera_.Rom();
    std::ofstream(Path("rom")).write(reinterpret_cast<const char*>(rom.data()), std::ssize(rom) * 4);
    ring_.open(Path("dma"));
    std::filesystem::resize_file(Path("dma"), 16 << 20);
    sockaddr_un address{AF_UNIX, {}};
    Path("fw").copy(address.sun_path, sizeof address.sun_path - 1);
    if (::bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 || ::listen(listener_, 16) != 0) {
      throw Error("cannot listen at {}", Path("fw"));
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) Step();
    });
  }
  ~Node() {
    thread_ = {};
    std::filesystem::remove(Path("fw"));
    std::filesystem::remove(Path("dma"));
    ::close(listener_);
    for (const Client& client : clients_) Release(client);
  }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

 private:
  struct Client {
    int socket = -1;
    int units = 0;
    std::uint64_t units_closure = 0;
    bool receiving = false;
    std::deque<std::uint64_t> queued = {};  // Free frames of the ring.
  };

  [[nodiscard]] std::string Path(const std::string& kind) const {
    return bus_.folder_ / (kind + std::to_string(index_));
  }

  void Release(const Client& client) {
    bus_.free_units_ += client.units;
    ::close(client.socket);
  }

  // Sends an event, with two quadlets where its type has room for data.
  template <typename Event>
  static void Send(const Client& client, const Event& event, std::size_t size, std::array<std::uint32_t, 2> data = {}) {
    std::array<char, sizeof(Event) + sizeof data> bytes{};
    std::memcpy(bytes.data(), &event, size);
    std::memcpy(bytes.data() + size, data.data(), sizeof data);
    ::send(client.socket, bytes.data(), size + sizeof data, MSG_NOSIGNAL | MSG_DONTWAIT);
  }

  void Serve(Client& client, const WireRequest& request) {
    if (request.ioctl == FW_CDEV_IOC_SEND_REQUEST) {
      const auto address = static_cast<std::uint32_t>(request.offset & 0xfffffff);
      if (request.write) camera_.Write(address, request.value);
      const fw_cdev_event_response response{request.closure, FW_CDEV_EVENT_RESPONSE, RCODE_COMPLETE,
                                            request.write ? 0U : 4U};
      Send(client, response, offsetof(fw_cdev_event_response, data), {htonl(camera_.Read(address)), 0});
    } else if (request.ioctl == FW_CDEV_IOC_ALLOCATE_ISO_RESOURCE) {
      client.units = static_cast<int>(request.value);
      if ((bus_.free_units_ -= client.units) < 0) bus_.free_units_ += std::exchange(client.units, 0);
      client.units_closure = request.closure;
      // The kernel gives the channel back if there is no bandwidth for it.
      const fw_cdev_event_iso_resource given{request.closure, FW_CDEV_EVENT_ISO_RESOURCE_ALLOCATED, 0,
                                             client.units > 0 ? index_ : -EBUSY, client.units};
      Send(client, given, sizeof given);
    } else if (request.ioctl == FW_CDEV_IOC_DEALLOCATE_ISO_RESOURCE) {
      bus_.free_units_ += client.units;
      const fw_cdev_event_iso_resource freed{client.units_closure, FW_CDEV_EVENT_ISO_RESOURCE_DEALLOCATED, 0, index_,
                                             std::exchange(client.units, 0)};
      Send(client, freed, sizeof freed);
    } else if (request.ioctl == FW_CDEV_IOC_QUEUE_ISO) {
      client.queued.push_back(request.offset);
    } else if (request.ioctl == FW_CDEV_IOC_START_ISO || request.ioctl == FW_CDEV_IOC_STOP_ISO) {
      client.receiving = request.ioctl == FW_CDEV_IOC_START_ISO;
    }
  }

  // A frame is exposed up to its first packet, and delivered after its last.
  void Deliver(const IidcCamera::Video& video) {
    const auto client =
        std::ranges::find_if(clients_, [](const Client& one) { return one.receiving && !one.queued.empty(); });
    if (client == clients_.end() || bus_.station_->camera_fault(name_) == CameraFault::kSilent) return;
    const Image& image = imager_.Expose(*first_packet_ - video.exposure, *first_packet_, video.gain_db);
    const std::vector<std::uint8_t> bytes = EncodePixels(image, video.box, video.format, true, video.gamma);
    ring_.seekp(static_cast<std::streamoff>(client->queued.front()));
    ring_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
    client->queued.pop_front();
    const std::uint32_t cycle = CycleTimer(first_packet_->time_since_epoch() / std::chrono::microseconds(1)) >> 12;
    const fw_cdev_event_iso_interrupt done{0, FW_CDEV_EVENT_ISO_INTERRUPT, cycle, 8};
    Send(*client, done, offsetof(fw_cdev_event_iso_interrupt, header), {0, htonl(cycle)});
  }

  // Delivers the frame that is due, and returns how long to wait for requests.
  std::chrono::milliseconds Stream() {
    const IidcCamera::Video video = camera_.video();
    if (video.sending && first_packet_ && SteadyClock::now() >= *first_packet_ + video.transfer) {
      Deliver(video);
      // A real camera skips no frame, so this one catches up after a short delay.
      const bool in_step = !video.triggered && SteadyClock::now() - *first_packet_ < 8 * video.period;
      first_packet_ = in_step ? std::optional(*first_packet_ + video.period) : std::nullopt;
    }
    const auto now = SteadyClock::now();
    const bool fired = std::exchange(triggers_seen_, bus_.triggers_) != triggers_seen_;
    if (!video.sending) {
      first_packet_.reset();
    } else if (video.triggered) {
      if (fired) first_packet_ = now + video.exposure;
    } else if (!first_packet_) {
      // Neighbouring cameras are nearly half a frame apart.
      const auto phase = bus_.station_->epoch() + video.period * 47 * index_ / 100 - 100 * video.period;
      first_packet_ = phase + ((now - video.transfer - phase) / video.period + 1) * video.period;
    }
    constexpr std::chrono::milliseconds kIdle{10};
    return first_packet_
               ? std::clamp(std::chrono::ceil<std::chrono::milliseconds>(*first_packet_ + video.transfer - now), {},
                            kIdle)
               : kIdle;
  }

  void Step() {
    const std::chrono::milliseconds wait = Stream();
    std::vector<pollfd> ready = {{listener_, POLLIN, 0}};
    for (const Client& client : clients_) ready.push_back({client.socket, POLLIN, 0});
    ::poll(ready.data(), ready.size(), static_cast<int>(wait.count()));
    clients_.remove_if([&](Client& client) {
      WireRequest request;
      ssize_t size = 0;
      while ((size = ::recv(client.socket, &request, sizeof request, MSG_DONTWAIT)) > 0) Serve(client, request);
      const bool gone = size == 0 || errno != EAGAIN;
      if (gone) Release(client);
      return gone;
    });
    if (ready[0].revents != 0) clients_.push_back({::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)});
  }

  FirewireBus& bus_;
  int index_;
  IidcCamera camera_;
  std::string name_;
  SimImager imager_;
  int listener_;
  std::ofstream ring_;
  std::list<Client> clients_;
  std::optional<SteadyClock::time_point> first_packet_;  // Of the frame that is under way.
  int triggers_seen_ = 0;
  std::jthread thread_;
};

FirewireBus::FirewireBus(std::shared_ptr<SimStation> station, bool industrial)
    : station_(std::move(station)), industrial_(industrial), nodes_(station_->options().rig.cameras.size()) {
  ::setenv(kBusFolderVariable, folder_.path().c_str(), 1);
  for (int camera = 0; camera < std::ssize(nodes_); ++camera) Plug(camera);
}

FirewireBus::~FirewireBus() = default;

std::vector<std::string> FirewireBus::Environment() {
  // AddressSanitizer wants to be loaded first, but the shim replaces nothing that it needs.
  return {"LD_PRELOAD=" + BuildPath("tests/libfirewire_shim.so").string(), "ASAN_OPTIONS=verify_asan_link_order=0",
          "LSAN_OPTIONS=suppressions=" + SourcePath("tests/drivers/emulators/leaks.supp").string()};
}

void FirewireBus::Unplug(int camera) { nodes_.at(camera).reset(); }
void FirewireBus::Plug(int camera) { nodes_.at(camera) = std::make_unique<Node>(*this, camera); }
void FirewireBus::FireTrigger() { ++triggers_; }

}  // namespace stria
