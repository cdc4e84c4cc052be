# For robot_localization's ekf_node, beside: ros2 launch mitd_ros mitd.launch.py image:=... landmarks:=FILE
# It publishes map -> odom, in place of AMCL. See docs/docking_and_localising.md.

/**/ekf_filter_node:
  ros__parameters:
    frequency: 30.0
    two_d_mode: true
    map_frame: map
    odom_frame: odom
    base_link_frame: base_link
    world_frame: map

    # A pose has its frame's stamp, so it arrives after newer odometry.
    smooth_lagged_data: true
    history_length: 1.0

    # x, y, z; roll, pitch, yaw; their speeds; and the accelerations of x, y, z.
    odom0: odom
    odom0_config: [false, false, false, false, false, false, true, true, false, false, false, true, false, false, false]
    pose0: landmark_pose
    pose0_config: [true, true, false, false, false, true, false, false, false, false, false, false, false, false, false]
    pose0_differential: false
    pose0_relative: false
    pose0_queue_size: 10
