#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { float values[]; } source;
layout(binding = 1) buffer Target { float values[]; } target;

void main() {
    target.values[gl_GlobalInvocationID.x] = source.values[gl_GlobalInvocationID.x];
}
