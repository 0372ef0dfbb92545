#version 450

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 2) in ivec4 inJoints;
layout(location = 3) in vec4 inWeights;
layout(location = 0) out vec3 outWorldPos;
layout(location = 1) out vec3 outNormal;

layout(set = 0, binding = 0) uniform SceneData { mat4 view; mat4 projection; } scene;
layout(set = 1, binding = 0) uniform Skin { mat4 bones[64]; } skin;
layout(push_constant) uniform PushConstants { mat4 model; } pushConstants;

void main() {
    mat4 skinMatrix = skin.bones[inJoints.x] * inWeights.x + skin.bones[inJoints.y] * inWeights.y
                    + skin.bones[inJoints.z] * inWeights.z + skin.bones[inJoints.w] * inWeights.w;
    mat4 world = pushConstants.model * skinMatrix;
    outWorldPos = vec3(world * vec4(inPosition, 1.0));
    outNormal = normalize(mat3(world) * inNormal);
    gl_Position = scene.projection * scene.view * vec4(outWorldPos, 1.0);
}
