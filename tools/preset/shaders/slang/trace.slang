struct Payload { float3 color; };
struct Camera { float4x4 viewInverse; float4x4 projInverse; };

RaytracingAccelerationStructure tlas;
RWTexture2D<float4> image;
ConstantBuffer<Camera> camera;
Sampler2D alphaMap;

[shader("raygeneration")]
void raygenMain() {
    uint2 pixel = DispatchRaysIndex().xy;
    float2 ndc = (float2(pixel) + 0.5) / float2(DispatchRaysDimensions().xy) * 2.0 - 1.0;
    RayDesc ray;
    ray.Origin = mul(camera.viewInverse, float4(0, 0, 0, 1)).xyz;
    ray.Direction = normalize(mul((float3x3)camera.viewInverse, mul(camera.projInverse, float4(ndc, 1, 1)).xyz));
    ray.TMin = 0.001;
    ray.TMax = 10000.0;
    Payload payload = {};
    TraceRay(tlas, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, payload);
    image[pixel] = float4(payload.color, 1.0);
}

[shader("closesthit")]
void closestHitMain(inout Payload payload, in BuiltInTriangleIntersectionAttributes attribs) {
    RayDesc ray = { WorldRayOrigin() + WorldRayDirection() * RayTCurrent(), 0.01, float3(0, 1, 0), 100.0 };
    RayQuery<RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(tlas, RAY_FLAG_NONE, 0xff, ray);
    query.Proceed();
    payload.color = float3(attribs.barycentrics, 1.0) * (query.CommittedStatus() == COMMITTED_NOTHING ? 1.0 : 0.3);
}

[shader("anyhit")]
void anyHitMain(inout Payload payload, in BuiltInTriangleIntersectionAttributes attribs) {
    if (alphaMap.SampleLevel(attribs.barycentrics, 0.0).a < 0.5)
        IgnoreHit();
}

[shader("miss")]
void missMain(inout Payload payload) {
    payload.color = float3(0.4, 0.6, 0.9);
}
