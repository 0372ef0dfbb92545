struct Particle { float4 position; float4 velocity; };
struct Simulation { float3 gravity; float deltaTime; uint particleCount; };

ConstantBuffer<Simulation> simulation;
StructuredBuffer<Particle> particlesIn;
RWStructuredBuffer<Particle> particlesOut;

[shader("compute")] [numthreads(256, 1, 1)]
void computeMain(uint3 threadId : SV_DispatchThreadID) {
    uint index = threadId.x;
    if (index >= simulation.particleCount)
        return;
    var particle = particlesIn[index];
    particle.velocity.xyz += simulation.gravity * simulation.deltaTime;
    particle.position.xyz += particle.velocity.xyz * simulation.deltaTime;
    particlesOut[index] = particle;
}
