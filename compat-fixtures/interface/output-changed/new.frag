#version 450
layout(set = 0, binding = 0) uniform Light { vec3 colour; float range; float power; } light;
layout(set = 0, binding = 1) uniform sampler2D albedo;
layout(constant_id = 0) const float EXPOSURE = 1.0;
layout(location = 0) in vec3 uv;
layout(location = 0) out vec4 lit;
layout(location = 2) out float glow;

void main() {
    lit = texture(albedo, uv.xy) * vec4(light.colour * light.power, 1) * EXPOSURE;
    glow = light.range;
}
