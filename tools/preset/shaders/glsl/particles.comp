#version 450

layout(local_size_x = 256) in;

struct Particle { vec4 position; vec4 velocity; };
layout(std430, binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1) uniform UBO { vec4 gravity; float deltaTime; uint particleCount; } ubo;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= ubo.particleCount) {
        return;
    }
    particles[index].velocity.xyz += ubo.gravity.xyz * ubo.deltaTime;
    particles[index].position.xyz += particles[index].velocity.xyz * ubo.deltaTime;
    if (particles[index].position.y < 0.0) {
        particles[index].velocity.y = abs(particles[index].velocity.y) * 0.8;
    }
}
