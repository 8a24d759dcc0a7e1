#pragma once

#include <filesystem>

namespace stria {

// Fills `folder` with what the commands read, at `scale` times the usual size:
//
//   lines/ pixels/ cameras/   Recordings of the block: 60 lines of two 640x480 cameras, with more of the one named
//   block.ply, sphere.ply     Clouds of 60 lines, and more
//   block.yaml                Two distances and a flatness
//   cad.yaml, text-cad.yaml   Those and the deviation from a binary or a text STL of 50,000 triangles, and more
//   readings.jsonl            A gauge study of 90 inspections, and more
//   state/                    A store of 5,000 inspections, and more, and the cloud of the first
void MakeCommandInputs(const std::filesystem::path& folder, int scale);

}  // namespace stria
