// dxc -T lib_6_3 subobjects.hlsl -Qstrip_reflect -Fo subobjects.dxil
struct Payload { float glow; };
[shader("closesthit")] void lit(inout Payload p, BuiltInTriangleIntersectionAttributes hit) { p.glow = 1; }
StateObjectConfig flags = { 0 };
GlobalRootSignature world = { "UAV(u0)" };
LocalRootSignature surface = { "CBV(b2)" };
TriangleHitGroup lamp = { "", "lit" };
SubobjectToExportsAssociation bound = { "surface", "lamp" };
RaytracingShaderConfig sizes = { 4, 8 };
RaytracingPipelineConfig bounces = { 1 };
