#version 450

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform readonly image2D source;
layout(binding = 1, rgba8) uniform writeonly image2D target;
layout(constant_id = 0) const int RADIUS = 2;
const int WIDTH = 2 * RADIUS + 1;

vec4 row(ivec2 centre)
{
    vec4 sum = vec4(0.0);
    for (int x = -RADIUS; x <= RADIUS; x++)
        sum += imageLoad(source, clamp(centre + ivec2(x, 0), ivec2(0), imageSize(source) - 1));
    return sum;
}

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec4 sum = vec4(0.0);
    for (int y = -RADIUS; y <= RADIUS; y++)
        sum += row(pixel + ivec2(0, y));
    imageStore(target, pixel, sum / float(WIDTH * WIDTH));
}
