#version 460
#extension GL_EXT_ray_tracing : require
struct Hit { vec3 colour; float distance; };
layout(binding = 0) uniform accelerationStructureEXT world;
layout(shaderRecordEXT) buffer Record { vec4 tint; uint mask; } record;
layout(location = 0) rayPayloadInEXT Hit hit;
layout(location = 1) rayPayloadEXT float shade;

void main() {
    traceRayEXT(world, 0, record.mask, 0, 0, 1, gl_WorldRayOriginEXT, 0, vec3(0, 1, 0), 100, 1);
    hit.colour = record.tint.rgb * shade;
}
