#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

// OpenCV's image formats. Their library brings in 140 others, which cost 70 ms and 50 MB, so it is not linked: the
// first call here loads it. Any thread may call. Both throw Error.
namespace stria {

// `flags` are cv::ImreadModes. Empty if OpenCV cannot read the bytes.
cv::Mat DecodeWithOpenCv(std::string_view bytes, int flags);

// `extension` names the format, as ".tif".
std::string EncodeWithOpenCv(const cv::Mat& image, const std::string& extension);

}  // namespace stria
