<?xml version="1.0" encoding="UTF-8"?>
<!--
  A Fast DDS profile for processes that publish images. The default shared-memory segment, 512 KB, is
  smaller than one frame, so frames are lost or late. Only the publisher's segment counts:

    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/this/file    # then start the camera's driver

  Under this profile Fast DDS ignores FASTDDS_BUILTIN_TRANSPORTS, so use one or the other.
-->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>67108864</segment_size>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>network</transport_id>
        <type>UDPv4</type>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="images" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
          <transport_id>network</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <!-- A node that misses the first announcement waits for the next, by default for up to 3 s. -->
        <builtin>
          <discovery_config>
            <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
