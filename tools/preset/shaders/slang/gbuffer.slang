struct VertexInput { float3 position : POSITION; float3 normal : NORMAL; float4 tangent : TANGENT; float2 uv : TEXCOORD; };
struct VertexOutput { float4 position : SV_Position; float3 worldPos; float3 normal; float4 tangent; float2 uv; };
struct FragmentOutput { float4 position : SV_Target0; float4 normal : SV_Target1; float4 albedo : SV_Target2; };

struct Camera { float4x4 viewProjection; };
struct Material { Texture2D albedoMap; Texture2D normalMap; SamplerState sampler; };
struct PushConstants { float4x4 model; };
ConstantBuffer<Camera> camera;
ParameterBlock<Material> material;
[[vk::push_constant]] ConstantBuffer<PushConstants> pushConstants;
[SpecializationConstant] const bool alphaTest = false;

[shader("vertex")]
VertexOutput vertexMain(VertexInput input) {
    let worldPos = mul(pushConstants.model, float4(input.position, 1.0));
    let basis = (float3x3)pushConstants.model;
    let tangent = float4(mul(basis, input.tangent.xyz), input.tangent.w);
    return { mul(camera.viewProjection, worldPos), worldPos.xyz, mul(basis, input.normal), tangent, input.uv };
}

[shader("fragment")]
FragmentOutput fragmentMain(VertexOutput input) {
    FragmentOutput output;
    output.albedo = material.albedoMap.Sample(material.sampler, input.uv);
    if (alphaTest && output.albedo.a < 0.5)
        discard;
    let N = normalize(input.normal);
    let T = normalize(input.tangent.xyz);
    let TBN = float3x3(T, cross(N, T) * input.tangent.w, N);
    let bump = material.normalMap.Sample(material.sampler, input.uv).xyz * 2.0 - 1.0;
    output.normal = float4(normalize(mul(bump, TBN)), 0.0);
    output.position = float4(input.worldPos, 1.0);
    return output;
}
