struct ControlPoint { float4 Pos : POSITION0; float2 UV : TEXCOORD0; };
struct PatchConstants { float Edges[3] : SV_TessFactor; float Inside : SV_InsideTessFactor; };
struct DSOutput { float4 Pos : SV_POSITION; float2 UV : TEXCOORD0; };

struct UBO { float4x4 mvp; float tessFactor; float heightScale; };
cbuffer ubo : register(b0) { UBO ubo; }
Texture2D heightMap : register(t1);
SamplerState heightSampler : register(s1);

ControlPoint VSMain(ControlPoint input) {
    return input;
}

PatchConstants PatchConstantFunc(InputPatch<ControlPoint, 3> patch) {
    PatchConstants output;
    output.Edges[0] = output.Edges[1] = output.Edges[2] = output.Inside = ubo.tessFactor;
    return output;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("PatchConstantFunc")]
ControlPoint HSMain(InputPatch<ControlPoint, 3> patch, uint id : SV_OutputControlPointID) {
    return patch[id];
}

[domain("tri")]
DSOutput DSMain(PatchConstants input, float3 uvw : SV_DomainLocation, const OutputPatch<ControlPoint, 3> patch) {
    DSOutput output;
    output.UV = patch[0].UV * uvw.x + patch[1].UV * uvw.y + patch[2].UV * uvw.z;
    float4 pos = patch[0].Pos * uvw.x + patch[1].Pos * uvw.y + patch[2].Pos * uvw.z;
    pos.y += heightMap.SampleLevel(heightSampler, output.UV, 0).r * ubo.heightScale;
    output.Pos = mul(ubo.mvp, pos);
    return output;
}

[maxvertexcount(4)]
void GSMain(triangle DSOutput input[3], inout LineStream<DSOutput> stream) {
    for (int i = 0; i < 4; i++)
        stream.Append(input[i % 3]);
    stream.RestartStrip();
}
