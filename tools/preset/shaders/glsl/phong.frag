#version 450

layout(location = 0) in vec3 inNormal;
layout(location = 1) in vec3 inColor;
layout(location = 2) in vec2 inUV;
layout(location = 3) in vec3 inViewVec;
layout(location = 4) in vec3 inLightVec;
layout(location = 0) out vec4 outFragColor;

layout(set = 1, binding = 0) uniform sampler2D samplerColor;

void main() {
    vec4 color = texture(samplerColor, inUV) * vec4(inColor, 1.0);
    vec3 N = normalize(inNormal);
    vec3 V = normalize(inViewVec);
    vec3 L = normalize(inLightVec);
    vec3 R = reflect(-L, N);
    vec3 ambient = color.rgb * 0.1;
    vec3 diffuse = color.rgb * max(dot(N, L), 0.0);
    vec3 specular = vec3(0.5) * pow(max(dot(R, V), 0.0), 32.0);
    outFragColor = vec4(ambient + diffuse + specular, 1.0);
}
