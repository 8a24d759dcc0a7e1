# A Stria station with two cameras and a line laser that a servo sweeps.
# Check it with `stria check station.yaml`. Relative paths start at this file's folder.
# A commented value is the default. docs/configuration.md has every key.
format: stria-station/1
name: station-1

# state: /var/lib/stria            # Results, the frames of failed parts, and what the station has learnt.
# rig: /var/lib/stria/rig.yaml     # `stria calibrate` writes it. Until then the station shows the fault no_rig.
# recipes: /var/lib/stria/recipes  # One .yaml file for each.
# recipe: NAME                     # Active until another is chosen. An only recipe is active by itself.
# threads: 0                       # Workers. 0 is one for each core.

# `stria cameras` prints this section for what is attached. The names are the rig's. Examples:
#   left: {driver: aravis, address: 192.168.10.21, exposure_us: 4000}
#   left: {driver: aravis, serial: "40123456", trigger: hardware}
#   left: {driver: dc1394, guid: "0814436102631ad2"}
# Until you replace them, the cameras and the laser are simulated, and no device is touched.
cameras:
  left: {driver: sim, exposure_us: 8000}
  right: {driver: sim, exposure_us: 8000}

# Software is no interlock: see docs/hardware.md. Examples:
#   laser: {driver: maestro, port: /dev/ttyACM0, servo_channel: 0, laser_channels: [1]}
#   laser: {driver: pic, port: /dev/ttyS0, min_us: 1400, max_us: 2000}
laser: {driver: sim}

# The servo's pulse widths that cover the part. A recipe may have its own.
sweep:
  from_us: 1605
  to_us: 1785
  step_us: 6
  # slew_us_per_s: 3000  # How fast the servo follows a long move.
  # slack_us: 20         # The most that backlash and dead band can hide.

# safety:
#   manual_laser_s: 60   # The longest that `stria laser on` lasts.
#   scan_s: 120          # The longest that a scan may take.
#   frame_timeout_s: 1   # A free-running camera that is silent for so long is at fault.
#   expect_stripe: true  # False where the lit laser may show nowhere, as on a black belt.

# keep:
#   failed_frames_mb: 2000  # On disk. The oldest go first. 0 keeps none.
#   scan_memory_mb: 1000    # For the frames of one scan.

# exposure:
#   follow: false  # Adjust the exposure gently after each part that passes.

# Nothing passes unless the master part has passed recently. Off unless it is given.
# master: {recipe: master, every_h: 8, every_parts: 500}

# socket:
#   path: /run/stria/stria.sock
#   group: stria  # Who may use `stria`. The default is the daemon's own group.

# Off unless it is given, or systemd passes a socket. See docs/plc.md.
# modbus:
#   listen: 127.0.0.1:502
#   writers: [192.168.0.10]  # Without this list, only this computer may write.
#   word_order: high-first

# Off unless it is given. See docs/console.md.
# web: {listen: 127.0.0.1:8080}

# Joint positions from markers. Off unless it is given. See docs/robot-live.md.
# robot: {file: robot.yaml, rig: robot-rig.yaml}

# Both off unless they are given. See docs/administration.md.
# mqtt: {host: broker.example}
# metrics: {listen: 127.0.0.1:9464}
