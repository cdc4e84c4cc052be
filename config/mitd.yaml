# The defaults. Copy this file, change it, and pass it as params_file:=. A launch argument wins over it.
# Those marked "live" also change at run time: ros2 param set /detector min_score 0.6

/**:
  ros__parameters:
    # Folder of targets. Empty: $MITD_LIBRARY, else ~/.local/share/mitd_ros/targets.
    library: ""
    # raw reads the image topic, compressed its /compressed.
    image_transport: raw
    # Seconds without a frame after which the silence is explained. Live.
    stall_timeout: 2.0
    # raw frames use camera_info's K and D, rectified ones its P. auto goes by a topic name like image_rect.
    geometry: auto
    # Accept a principal point far from the middle of the frames, as after a crop.
    off_centre: false
    # Whose frame a stereo pair's second camera stamps its images with: first or own. auto goes by left or right in it.
    stereo_frame: auto
    # The frame_id of camera_info, where the driver gives the images another.
    camera_info_frame: ""

/**/detector:
  ros__parameters:
    # Configure and activate at the start. Turn it off under a lifecycle manager.
    autostart: true
    # Namespace of an enroller whose library is copied into this one, such as /base. Empty: none.
    mirror: ""

    # Follow targets from frame to frame. Off, each frame is searched anew. Live, as are the next six.
    tracking: true
    # Least score of a detection. Lower finds more hidden targets and risks false ones.
    min_score: 0.5
    # SIFT features described per 640x480 pixels. More finds smaller targets and takes longer.
    features: 1200
    # Failed hypotheses allowed per 640x480 pixels, and so many more until one succeeds.
    candidates: 32
    # Cores that a search uses.
    threads: 1
    # Seconds in which the tracker searches the whole frame for newcomers while it holds targets.
    search_period: 0.25
    # Seconds for which a lost target keeps its track id and its TF frame.
    memory: 1.5

    # Publish a TF frame for each pose. Live.
    publish_tf: true
    # What the TF frames' names start with. Empty: this node's namespace and name.
    frame_prefix: ""

    # Lock on the box between two clicks on debug_image in rqt_image_view.
    click_to_lock: false

    # The target whose pose goes to target_pose. Empty: the locked one. Live.
    pose_target: ""
    # Publish target_pose. The service toggle_pose switches this. Live.
    publish_pose: true

    # The subscription follows the camera's QoS. To fix it instead, name the resolved topic:
    # qos_overrides:
    #   /camera/image_raw:
    #     subscription:
    #       reliability: best_effort

/**/localizer:
  ros__parameters:
    # The file of landmarks. The launch file starts this node only if it is given landmarks:=.
    landmarks: ""
    map_frame: map
    # Lets landmarks that are seen one after another check each other. Empty: no odometry.
    odom_frame: odom
    base_frame: base_link

    # Each error is one standard deviation.
    # Metres and degrees by which a landmark is off its place, unless it has its own. 0 for a simulator's exact map.
    position_error: 0.01
    angle_error_deg: 1.0
    # Share of a range that is wrong, from the focal length and the target's size.
    range_error: 0.005
    # Multiple of the error that the detector states for a view.
    view_error_scale: 1.0
    # Share of the way and of the turn by which odometry drifts.
    odometry_drift: 0.02
    # Metres that a view may leave open and still give a pose.
    max_uncertainty: 0.05
    # No pose if the base comes out more metres off the map's z = 0, or leans by more degrees.
    # Raise them for drones, ramps and other storeys.
    max_height: 1.0
    max_tilt_deg: 20.0
    # Metres and degrees by which the robot's pose in TF is off, where a survey goes by it.
    tf_position_error: 0.03
    tf_angle_error_deg: 1.0
