# For Nav2's docking server, beside: ros2 launch mitd_ros mitd.launch.py image:=... dock:=NAME
# Merge it into your nav2_params.yaml. See docs/docking_and_localising.md.

docking_server:
  ros__parameters:
    base_frame: base_link
    fixed_frame: odom
    dock_plugins: [printed_dock]
    printed_dock:
      plugin: opennav_docking::SimpleChargingDock
      use_external_detection_pose: true
      use_battery_status: false
      docking_threshold: 0.05
      staging_x_offset: -1.0

      # Where the base stands when docked: so far before the target's centre, and so far to the left of it.
      # The camera must still see the target from there.
      external_detection_translation_x: -0.5
      external_detection_translation_y: 0.0

      # For a target with z out of its face and y up. Nav2's sample file has a pitch of -1.57, which does not fit.
      external_detection_rotation_roll: -1.57
      external_detection_rotation_pitch: 1.57
      external_detection_rotation_yaw: 0.0

      # After Kilted, Nav2 can switch the detector. Launch with publish_pose:=false, and add:
      # detector_service_name: toggle_pose

    docks: [home]
    home:
      type: printed_dock
      frame: map
      pose: [0.0, 0.0, 0.0]  # x, y and heading of the docked robot, roughly
