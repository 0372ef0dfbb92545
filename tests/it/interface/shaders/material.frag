#version 450
struct Light { vec3 colour; float power; vec4 cone; };
layout(constant_id = 0) const int LIGHTS = 4;
layout(constant_id = 1) const float GAMMA = 2.2;
layout(constant_id = 2) const float BIAS = 0.5;
layout(set = 0, binding = 0) uniform Scene { mat4 view; vec4 fog; float near; float far; Light lights[LIGHTS * 2]; } scene;
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(set = 1, binding = 1) uniform sampler2D normals;
layout(set = 1, binding = 2) uniform texture2D decals[4];
layout(set = 1, binding = 3) uniform sampler bilinear;
layout(set = 1, binding = 4) uniform sampler2DShadow shadow;
layout(set = 1, binding = 5) uniform sampler2D spare;
layout(set = 2, binding = 0, input_attachment_index = 0) uniform subpassInput previous;
layout(push_constant) uniform Draw { uint decal; float fade; } draw;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec2 detail;
layout(location = 2) in vec3 unread;
layout(location = 3) in Surface { vec3 normal; vec3 position; } surface;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec2 motion;

vec4 lit(Light light) { return vec4(light.colour * light.power, 1) * dot(light.cone.xyz, surface.normal); }

void main() {
    colour = texture(albedo, uv) + texture(normals, detail) * subpassLoad(previous);
    colour *= texture(sampler2D(decals[draw.decal], bilinear), uv) * draw.fade;
    for (int i = 0; i < LIGHTS; i++) colour += lit(scene.lights[i]);
    colour *= texture(shadow, surface.position) * BIAS;
    colour = pow(scene.view * colour, vec4(GAMMA)) + scene.fog.x * (scene.far - scene.near);
    motion = uv;
}
