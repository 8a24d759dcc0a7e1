#include <algorithm>

#include "core/base/error.h"
#include "core/calibration/board_calibration.h"
#include "proto/base/files.h"
#include "proto/base/yaml.h"
#include "proto/calibration/camera_yaml.h"
#include "proto/rig/rig_file.h"

namespace stria {
namespace {

Yaml ReadCameraYaml(const std::filesystem::path& path) {
  std::string text = ReadFile(path);
  // OpenCV's first line is not a YAML directive, though it looks like one.
  if (const std::size_t at = text.find("%YAML:"); at <= 3) text[at] = '#';
  return Yaml::Parse(text, path);
}

Yaml MatrixData(const Yaml& matrix) { return matrix.IsMap() ? matrix["data"] : matrix; }

Mat3 ReadMat3(const Yaml& matrix) { return Mat3(MatrixData(matrix).Numbers(9).data()).transpose(); }

Mat3 ReadRotation(const Yaml& matrix) {
  if (MatrixData(matrix).Items().size() == 3) return RotationFromRodrigues(MatrixData(matrix).Vector());
  const Mat3 rotation = ReadMat3(matrix);
  if (!(rotation * rotation.transpose()).isIdentity(1e-3) || rotation.determinant() < 0)
    matrix.Fail("is not a rotation");
  return Eigen::Quaterniond(rotation).normalized().toRotationMatrix();
}

class RigImporter {
 public:
  explicit RigImporter(const ImportOptions& options) : options_(options) {}

  void Add(const std::filesystem::path& path) {
    const Yaml yaml = ReadCameraYaml(path);
    const auto fisheye = yaml.Find("fisheye_model");
    if (fisheye && fisheye->Integer() != 0) fisheye->Fail("fisheye lenses are not supported");
    if (const auto model = yaml.Find("distortion_model")) (void)model->Choice({"plumb_bob", "rational_polynomial"});
    if (yaml.Find("camera_matrix")) {
      const auto name = yaml.Find("camera_name");
      AddCamera(name ? name->Text() : path.stem().string(), yaml, "camera_matrix", "distortion_coefficients");
      rig_.cameras.back().camera_from_world = yaml.Find("R") ? OpenCvPose(yaml) : RosPose(yaml);
      return;
    }
    if (!yaml.Find("M1") && !yaml.Find("R")) yaml.Fail("holds none of camera_matrix, M1 and R");
    if (yaml.Find("M1")) {
      AddCamera("left", yaml, "M1", "D1");
      AddCamera("right", yaml, "M2", "D2");
    }
    if (yaml.Find("R")) second_from_first_ = OpenCvPose(yaml);
  }

  Rig Finish() {
    if (rig_.cameras.empty() || (second_from_first_ && rig_.cameras.size() != 2)) {
      throw Error("R and T relate two cameras, but the files describe {}", rig_.cameras.size());
    }
    if (second_from_first_) {
      rig_.cameras[0].camera_from_world = Pose::Identity();
      rig_.cameras[1].camera_from_world = second_from_first_;
    }
    if (rig_.cameras.size() == 1 && !rig_.cameras[0].camera_from_world) {
      rig_.cameras[0].camera_from_world = Pose::Identity();
    }
    CheckBaselines();
    rig_.accuracy.scale = kPrinterScaleUncertainty;
    return ParseRig(RigText(rig_), "the imported rig");  // So that it is held to every rule of a rig.
  }

 private:
  void AddCamera(std::string name, const Yaml& yaml, const char* matrix_key, const char* distortion_key) {
    // ROS names a camera by its topic, as narrow_stereo/left.
    name.erase(0, name.rfind('/') + 1);
    if (rig_.FindCamera(name) != nullptr) yaml.Fail(fmt::format("a camera is named '{}' already", name));
    const Mat3 k = ReadMat3(yaml[matrix_key]);
    if (k(0, 0) < 1 || k(1, 1) < 1 || k.row(2) != Eigen::RowVector3d(0, 0, 1)) {
      yaml[matrix_key].Fail("must be [fx, skew, cx, 0, fy, cy, 0, 0, 1]");
    }
    Lens lens{options_.width, options_.height, k(0, 0), k(1, 1),
              k(0, 2),        k(1, 2),         k(0, 1), ParseDistortion(MatrixData(yaml[distortion_key]))};
    if (yaml.Find("image_width")) {
      lens.width = yaml["image_width"].Integer(16, kMaxImageSidePx);
      lens.height = yaml["image_height"].Integer(16, kMaxImageSidePx);
    }
    if (lens.width == 0) yaml.Fail("does not give the images' size; give --size");
    rig_.cameras.push_back({name, lens, std::nullopt, {}});
  }

  [[nodiscard]] std::optional<Pose> OpenCvPose(const Yaml& yaml) const {
    return MakePose(RodriguesFromRotation(ReadRotation(yaml["R"])),
                    MatrixData(yaml["T"]).Vector() * options_.unit_mm.value_or(1.0));
  }

  // The world is the first camera's rectified frame, in which P's last column is its focal length times a translation.
  [[nodiscard]] std::optional<Pose> RosPose(const Yaml& yaml) const {
    if (!yaml.Find("projection_matrix")) return std::nullopt;
    const std::vector<double> p = MatrixData(yaml["projection_matrix"]).Numbers(12);
    if (p[0] < 1 || p[5] < 1) return std::nullopt;
    const Mat3 camera_from_rectified = ReadRotation(yaml["rectification_matrix"]).transpose();
    const Vec3 shift_mm = Vec3(p[3] / p[0], p[7] / p[5], 0.0) * options_.unit_mm.value_or(1000.0);
    return MakePose(RodriguesFromRotation(camera_from_rectified), camera_from_rectified * shift_mm);
  }

  // Cameras that were calibrated one by one all claim the origin, which is no pose.
  void CheckBaselines() {
    const auto& first = rig_.cameras[0].camera_from_world;
    bool related = first.has_value();
    for (std::size_t c = 1; related && c < rig_.cameras.size(); ++c) {
      const auto& pose = rig_.cameras[c].camera_from_world;
      const double baseline_mm = pose ? (*pose * first->inverse()).translation().norm() : 0.0;
      related = baseline_mm > 0.0;
      if (related && !options_.unit_mm && (baseline_mm < 10 || baseline_mm > 10'000)) {
        throw Error("the cameras would be {:.3g} mm apart; give --unit, the millimetres in the files' unit of length",
                    baseline_mm);
      }
    }
    if (related) return;
    for (RigCamera& camera : rig_.cameras) camera.camera_from_world.reset();
  }

  ImportOptions options_;
  Rig rig_;
  std::optional<Pose> second_from_first_;
};

}  // namespace

Rig ImportRig(std::span<const std::filesystem::path> files, const ImportOptions& options) {
  if (!(options.unit_mm.value_or(1.0) > 0.0)) throw Error("the unit must be a positive number of millimetres");
  if (files.size() > kMaxCameras) throw Error("there are {} files, and the limit is {}", files.size(), kMaxCameras);
  RigImporter importer(options);
  for (const auto& file : files) importer.Add(file);
  return importer.Finish();
}

}  // namespace stria
