// Makes a compute pipeline from a bundle, runs it, and checks the result. Only load_shader uses irmod.

#include <stdio.h>
#include <stdlib.h>

#include <irmod.h>
#include <vulkan/vulkan.h>

enum { COUNT = 1024, GROUP_SIZE = 64, MOST_FAMILIES = 16 };

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    uint32_t family;
    VkDevice device;
} Gpu;

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint32_t *values;
} Numbers;

typedef struct {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} Pipeline;

static void fail(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(1);
}

#define VK(call) ((call) >= VK_SUCCESS ? (void)0 : fail(#call " failed"))

static VkShaderModule load_shader(const Gpu *gpu, const char *bundle_path, const char *name) {
    irmod_bundle *bundle;
    irmod_bytes spirv;
    if (irmod_bundle_open(bundle_path, &bundle) != IRMOD_OK) fail(irmod_last_error());
    if (irmod_bundle_get(bundle, name, &spirv) != IRMOD_OK) fail(irmod_last_error());

    // The bytes are aligned as Vulkan needs them.
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = spirv.size,
        .pCode = (const uint32_t *)spirv.data,
    };
    VkShaderModule shader;
    VK(vkCreateShaderModule(gpu->device, &info, NULL, &shader));

    irmod_bytes_free(&spirv);
    irmod_bundle_close(bundle);
    return shader;
}

static uint32_t compute_family(VkPhysicalDevice physical) {
    VkQueueFamilyProperties families[MOST_FAMILIES];
    uint32_t count = MOST_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    uint32_t family = 0;
    while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
    if (family == count) fail("the device has no compute queue");
    return family;
}

static Gpu open_gpu(void) {
    Gpu gpu;
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VK(vkCreateInstance(&instance, NULL, &gpu.instance));
    uint32_t count = 1;
    VK(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical));
    if (count == 0) fail("there is no Vulkan device");
    gpu.family = compute_family(gpu.physical);

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = gpu.family,
        .queueCount = 1,
        .pQueuePriorities = &priority,
    };
    VkDeviceCreateInfo device = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
    };
    VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
    return gpu;
}

static uint32_t host_memory_type(const Gpu *gpu, uint32_t allowed) {
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
        bool is_allowed = (allowed >> type) & 1;
        if (is_allowed && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
    fail("the device has no memory that the host can see");
    return 0;
}

static Numbers make_numbers(const Gpu *gpu) {
    Numbers numbers;
    VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = COUNT * sizeof(uint32_t),
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
    };
    VK(vkCreateBuffer(gpu->device, &buffer, NULL, &numbers.buffer));

    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, numbers.buffer, &needs);
    VkMemoryAllocateInfo memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = host_memory_type(gpu, needs.memoryTypeBits),
    };
    VK(vkAllocateMemory(gpu->device, &memory, NULL, &numbers.memory));
    VK(vkBindBufferMemory(gpu->device, numbers.buffer, numbers.memory, 0));

    void *mapped;
    VK(vkMapMemory(gpu->device, numbers.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    numbers.values = mapped;
    return numbers;
}

static Pipeline make_pipeline(const Gpu *gpu, VkShaderModule shader) {
    Pipeline made;
    VkDescriptorSetLayoutBinding binding = {
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .descriptorCount = 1,
        .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
    };
    VkDescriptorSetLayoutCreateInfo set_layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &binding,
    };
    VK(vkCreateDescriptorSetLayout(gpu->device, &set_layout, NULL, &made.set_layout));

    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &made.set_layout,
    };
    VK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &made.layout));

    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .stage.module = shader,
        .stage.pName = "main",
        .layout = made.layout,
    };
    VK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &made.pipeline));
    return made;
}

static VkDescriptorPool make_descriptor_pool(const Gpu *gpu) {
    VkDescriptorPoolSize size = {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .descriptorCount = 1};
    VkDescriptorPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    VkDescriptorPool pool;
    VK(vkCreateDescriptorPool(gpu->device, &info, NULL, &pool));
    return pool;
}

static VkDescriptorSet describe(const Gpu *gpu, VkDescriptorPool pool, const Pipeline *pipeline,
                                const Numbers *numbers) {
    VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &pipeline->set_layout,
    };
    VkDescriptorSet set;
    VK(vkAllocateDescriptorSets(gpu->device, &info, &set));

    VkDescriptorBufferInfo buffer = {.buffer = numbers->buffer, .range = VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = set,
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &buffer,
    };
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    return set;
}

static void record(VkCommandBuffer commands, const Pipeline *pipeline, VkDescriptorSet set) {
    const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, compute, pipeline->pipeline);
    vkCmdBindDescriptorSets(commands, compute, pipeline->layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, COUNT / GROUP_SIZE, 1, 1);

    VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                         1, &to_host, 0, NULL, 0, NULL);
    VK(vkEndCommandBuffer(commands));
}

static void run(const Gpu *gpu, const Pipeline *pipeline, VkDescriptorSet set) {
    VkCommandPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = gpu->family,
    };
    VkCommandPool pool;
    VK(vkCreateCommandPool(gpu->device, &pool_info, NULL, &pool));

    VkCommandBufferAllocateInfo commands_info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    VkCommandBuffer commands;
    VK(vkAllocateCommandBuffers(gpu->device, &commands_info, &commands));
    record(commands, pipeline, set);

    VkQueue queue;
    vkGetDeviceQueue(gpu->device, gpu->family, 0, &queue);
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(queue));
    vkDestroyCommandPool(gpu->device, pool, NULL);
}

int main(int argc, char **argv) {
    if (argc != 2) fail("usage: compute BUNDLE");
    Gpu gpu = open_gpu();
    VkShaderModule shader = load_shader(&gpu, argv[1], "square.comp.spv");
    Pipeline pipeline = make_pipeline(&gpu, shader);
    Numbers numbers = make_numbers(&gpu);
    VkDescriptorPool pool = make_descriptor_pool(&gpu);

    for (uint32_t i = 0; i < COUNT; i++) numbers.values[i] = i;
    run(&gpu, &pipeline, describe(&gpu, pool, &pipeline, &numbers));
    for (uint32_t i = 0; i < COUNT; i++) {
        if (numbers.values[i] != i * i) fail("the shader gave a wrong result");
    }
    printf("squared %d numbers\n", COUNT);

    vkDestroyDescriptorPool(gpu.device, pool, NULL);
    vkDestroyBuffer(gpu.device, numbers.buffer, NULL);
    vkFreeMemory(gpu.device, numbers.memory, NULL);
    vkDestroyPipeline(gpu.device, pipeline.pipeline, NULL);
    vkDestroyPipelineLayout(gpu.device, pipeline.layout, NULL);
    vkDestroyDescriptorSetLayout(gpu.device, pipeline.set_layout, NULL);
    vkDestroyShaderModule(gpu.device, shader, NULL);
    vkDestroyDevice(gpu.device, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    return 0;
}
