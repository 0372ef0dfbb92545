#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x_id = 7, local_size_y = 2) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; float weight; uint count; };
layout(push_constant) uniform Start { Node first; } start;
layout(binding = 0, std430) buffer Sums { uint total; float sums[]; };
layout(binding = 1, rgba8) uniform writeonly image2D picture;

void main() {
    Node node = start.first;
    for (uint i = 0; i < node.count; i++) node = node.next;
    sums[gl_GlobalInvocationID.x] = node.weight * total;
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(node.weight));
}
