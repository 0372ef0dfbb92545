RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> image : register(u0);

struct Payload {
    float3 colour;
#ifdef WIDE
    float depth;
#endif
};

float exposure();

[noinline] export float fade(float x) { return exp2(-x) * DispatchRaysDimensions().x; }

[shader("raygeneration")]
void trace() {
    RayDesc ray = { float3(0, 0, 0), 0.1, float3(0, 0, 1), 100 };
    Payload payload = (Payload)0;
    TraceRay(scene, 0, 0xff, 0, 1, 0, ray, payload);
    image[DispatchRaysIndex().xy] = float4(payload.colour * exposure(), 1);
}

[shader("miss")]
void sky(inout Payload payload) { payload.colour = fade(WorldRayDirection().y); }
