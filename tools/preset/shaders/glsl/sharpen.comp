#version 450

layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0, rgba8) uniform readonly image2D inputImage;
layout(binding = 1, rgba8) uniform writeonly image2D outputImage;

void main() {
    ivec2 coord = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(inputImage);
    if (coord.x >= size.x || coord.y >= size.y) {
        return;
    }
    vec4 color = imageLoad(inputImage, coord) * 5.0;
    for (int i = -1; i < 2; i += 2) {
        color -= imageLoad(inputImage, coord + ivec2(i, 0)) + imageLoad(inputImage, coord + ivec2(0, i));
    }
    imageStore(outputImage, coord, clamp(color, 0.0, 1.0));
}
