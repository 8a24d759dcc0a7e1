#include "proto/recording/opencv_codecs.h"

#include <dlfcn.h>

#include <opencv2/imgcodecs.hpp>

#include "core/base/error.h"

namespace stria {
namespace {

// `symbol` is the function's name in the C++ ABI, which the library's version fixes.
template <typename Function>
Function* CodecFunction(const char* symbol) {
  void* library = ::dlopen(STRIA_IMGCODECS, RTLD_LAZY);
  void* function = library != nullptr ? ::dlsym(library, symbol) : nullptr;
  if (function == nullptr) throw Error("cannot load OpenCV's image formats: {}", ::dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace

cv::Mat DecodeWithOpenCv(std::string_view bytes, int flags) {
  static const auto imdecode = CodecFunction<cv::Mat(cv::InputArray, int)>("_ZN2cv8imdecodeERKNS_11_InputArrayEi");
  try {
    return imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, const_cast<char*>(bytes.data())), flags);
  } catch (const cv::Exception& error) {
    throw Error("cannot be read as an image: {}", error.err);
  }
}

std::string EncodeWithOpenCv(const cv::Mat& image, const std::string& extension) {
  static const auto imencode = CodecFunction<decltype(cv::imencode)>(
      "_ZN2cv8imencodeERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERKNS_11_InputArrayERSt6vectorIhSaIhEERKSB_"
      "IiSaIiEE");
  std::vector<std::uint8_t> bytes;
  try {
    imencode(extension, image, bytes, {});
  } catch (const cv::Exception&) {
    throw Error("'{}' is not a format for this image; use .png or .jpg", extension);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace stria
