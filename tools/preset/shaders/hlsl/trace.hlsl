struct Payload { float3 color; };
struct Attributes { float2 barycentrics; };

RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> image : register(u1);
cbuffer Camera : register(b2) { float4x4 viewInverse; float4x4 projInverse; }

// A library exports all its shaders, so a macro selects one for each module.
#if defined(RayGenMain)
[shader("raygeneration")]
void RayGenMain() {
    uint2 pixel = DispatchRaysIndex().xy;
    float2 ndc = (float2(pixel) + 0.5) / float2(DispatchRaysDimensions().xy) * 2.0 - 1.0;
    RayDesc ray;
    ray.Origin = mul(viewInverse, float4(0, 0, 0, 1)).xyz;
    ray.Direction = normalize(mul((float3x3)viewInverse, mul(projInverse, float4(ndc, 1, 1)).xyz));
    ray.TMin = 0.001;
    ray.TMax = 10000.0;
    Payload payload = (Payload)0;
    TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, payload);
    image[pixel] = float4(payload.color, 1.0);
}
#elif defined(ClosestHitMain)
[shader("closesthit")]
void ClosestHitMain(inout Payload payload, in Attributes attribs) {
    payload.color = float3(1.0 - attribs.barycentrics.x - attribs.barycentrics.y, attribs.barycentrics);
}
#elif defined(MissMain)
[shader("miss")]
void MissMain(inout Payload payload) {
    payload.color = lerp(float3(1.0, 1.0, 1.0), float3(0.3, 0.5, 0.9), saturate(WorldRayDirection().y));
}
#endif
