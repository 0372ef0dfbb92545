struct VertexIn { float3 position : POSITION; float3 normal : NORMAL; float4 tangent : TANGENT; float2 uv : TEXCOORD; };

struct VertexOut {
    float4 position : SV_Position;
    float3 worldPos : POSITION;
    float3 normal : NORMAL;
    float4 tangent : TANGENT;
    float2 uv : TEXCOORD;
};

struct GBuffer { float4 position : SV_Target0; float4 normal : SV_Target1; float4 albedo : SV_Target2; };

struct PushConstants { float4x4 model; };
[[vk::push_constant]] PushConstants pushConstants;
cbuffer Camera : register(b0) { float4x4 viewProjection; }
Texture2D albedoMap : register(t0, space1);
Texture2D normalMap : register(t1, space1);
SamplerState materialSampler : register(s2, space1);
[[vk::constant_id(0)]] const float alphaCutoff = 0.5;

VertexOut VSMain(VertexIn input) {
    VertexOut output;
    output.worldPos = mul(pushConstants.model, float4(input.position, 1.0)).xyz;
    output.position = mul(viewProjection, float4(output.worldPos, 1.0));
    output.normal = normalize(mul((float3x3)pushConstants.model, input.normal));
    output.tangent = float4(mul((float3x3)pushConstants.model, input.tangent.xyz), input.tangent.w);
    output.uv = input.uv;
    return output;
}

GBuffer PSMain(VertexOut input) {
    GBuffer output;
    output.albedo = albedoMap.Sample(materialSampler, input.uv);
    clip(output.albedo.a - alphaCutoff);
    float3 N = normalize(input.normal);
    float3 T = normalize(input.tangent.xyz);
    float3x3 TBN = float3x3(T, cross(N, T) * input.tangent.w, N);
    output.normal = float4(normalize(mul(normalMap.Sample(materialSampler, input.uv).xyz * 2.0 - 1.0, TBN)), 0.0);
    output.position = float4(input.worldPos, 1.0);
    return output;
}
